package shell

import (
	"context"
	"sync/atomic"

	"github.com/IBM/sarama"
	"github.com/lovoo/goka"
)

// committingOnly makes a consumer group commit no offset but the one in saved.
// Left alone, goka commits the highest offset it has finished, even past a
// message whose output failed, and past state that is only in memory.
func committingOnly(saved *atomic.Int64, assigned func(), build goka.ConsumerGroupBuilder) goka.ConsumerGroupBuilder {
	return func(brokers []string, group, clientID string) (sarama.ConsumerGroup, error) {
		consumer, err := build(brokers, group, clientID)
		return gatedGroup{consumer, saved, assigned}, err
	}
}

type gatedGroup struct {
	sarama.ConsumerGroup
	saved    *atomic.Int64
	assigned func()
}

// Consume runs one assignment of partitions.
func (g gatedGroup) Consume(ctx context.Context, topics []string, handler sarama.ConsumerGroupHandler) error {
	g.assigned()
	return g.ConsumerGroup.Consume(ctx, topics, gatedHandler{handler, g.saved})
}

type gatedHandler struct {
	sarama.ConsumerGroupHandler
	saved *atomic.Int64
}

// Setup is where goka takes the session that it commits through.
func (h gatedHandler) Setup(session sarama.ConsumerGroupSession) error {
	return h.ConsumerGroupHandler.Setup(gatedSession{session, h.saved})
}

type gatedSession struct {
	sarama.ConsumerGroupSession
	saved *atomic.Int64
}

func (s gatedSession) MarkOffset(topic string, partition int32, offset int64, metadata string) {
	if offset == s.saved.Load() {
		s.ConsumerGroupSession.MarkOffset(topic, partition, offset, metadata)
	}
}
