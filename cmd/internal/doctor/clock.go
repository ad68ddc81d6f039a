package doctor

import (
	"context"
	"time"

	"github.com/IBM/sarama"
)

const (
	clock subject = "clock"

	// clockTolerance is what a shipper leaves uncorrected.
	clockTolerance = 5 * time.Second
	// sampleWait is several times the pause between one shipper's writes.
	sampleWait = 6 * time.Second
)

// againstKafka compares this clock with the broker's stamp on the next sample
// to arrive. To write one of its own would make this host a node.
func (v Visit) againstKafka(ctx context.Context, client sarama.Client) Finding {
	ctx, cancel := context.WithTimeout(ctx, min(sampleWait, v.Patience/3))
	defer cancel()
	offset, err := nextStampOffset(ctx, client, v.Config.Cluster.Samples())
	switch {
	case err != nil && ctx.Err() != nil:
		return clock.found(Skipped, "not compared with Kafka's, since no shipper is sending samples")
	case err != nil:
		return clock.found(Skipped, "not compared with Kafka's, since the samples cannot be read: %v", err)
	case offset.Abs() <= clockTolerance:
		return clock.found(OK, "samples are arriving, and Kafka's stamps are within %s of this clock", clockTolerance)
	}
	level, side := Warning, "behind" // a shipper corrects its stamps
	if v.Server {
		level = Fault
	}
	if offset < 0 {
		side = "ahead of"
	}
	return clock.found(level, "%s %s Kafka's", offset.Abs().Round(time.Second), side).mend("run NTP here and on the brokers")
}

func nextStampOffset(ctx context.Context, client sarama.Client, topic string) (time.Duration, error) {
	consumer, err := sarama.NewConsumerFromClient(client)
	if err != nil {
		return 0, err
	}
	defer consumer.Close()
	partitions, err := client.Partitions(topic)
	if err != nil {
		return 0, err
	}
	offsets, failures := make(chan time.Duration, len(partitions)), make(chan error, len(partitions))
	for _, partition := range partitions {
		reader, err := consumer.ConsumePartition(topic, partition, sarama.OffsetNewest)
		if err != nil {
			return 0, err
		}
		defer func() { go reader.Close() }() // it waits for a fetch to end
		go func() {
			select { // both are closed at the end
			case message, ok := <-reader.Messages():
				if ok {
					offsets <- time.Until(message.Timestamp)
				}
			case failure, ok := <-reader.Errors():
				if ok {
					failures <- failure.Err
				}
			}
		}()
	}
	select {
	case offset := <-offsets:
		return offset, nil
	case err := <-failures:
		return 0, err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}
