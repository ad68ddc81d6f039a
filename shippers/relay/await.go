package relay

import (
	"context"
	"time"

	"laggard/internal/bus"
)

const lookEvery = time.Second

// awaitRecord returns once one of the topics has ever had a record. Until then
// the relay writes nothing, so a site that does not use it does not pay for it.
func awaitRecord(ctx context.Context, b *bus.Bus, topics []string) error {
	for {
		for _, topic := range topics {
			if written, err := b.Written(ctx, topic); written || err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lookEvery):
		}
	}
}
