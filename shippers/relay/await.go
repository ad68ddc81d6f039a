package relay

import (
	"context"
	"time"

	"github.com/IBM/sarama"

	"laggard/internal/bus"
)

const lookEvery = time.Second

// awaitRecord returns once one of the topics has ever had a record. Until then
// the relay writes nothing, so a site that does not use it does not pay for it.
func awaitRecord(ctx context.Context, b *bus.Bus, topics []string) error {
	client, err := sarama.NewClient(b.Brokers(), b.Sarama())
	if err != nil {
		return err
	}
	defer client.Close()
	for {
		for _, topic := range topics {
			partitions, err := client.Partitions(topic)
			if err != nil {
				return err
			}
			for _, partition := range partitions {
				if end, err := client.GetOffset(topic, partition, sarama.OffsetNewest); err != nil || end > 0 {
					return err
				}
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lookEvery):
		}
	}
}
