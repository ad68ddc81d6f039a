package relay

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/IBM/sarama"

	"laggard/internal/bus"
	"laggard/shippers/publish"
	"laggard/topics"
)

// A consumer runs an assembler over the relay topic.
//
// Parsers cannot be saved, so the committed offset is held back to the first
// line of the oldest running log, and whoever takes over reads from there. The
// commit's metadata says how far the output has been published, so that the
// second reading is silent. [bus.Bus.Consume] can do neither, hence sarama.
type consumer struct {
	bus       *bus.Bus
	publisher publish.Publisher
	fresh     func() *assembler
	published map[int32]int64 // by partition, at the start of the session
}

func (c *consumer) topic() string { return c.publisher.Cluster.Relay() }

func (c *consumer) run(ctx context.Context) error {
	for ctx.Err() == nil {
		err := bus.Retry(ctx, c.publisher.Log, "read "+c.topic(), func() error { return c.session(ctx) })
		if errors.Is(err, bus.ErrMisconfigured) {
			return err
		}
	}
	return nil
}

// session is a member of the group until an error or the end of ctx.
func (c *consumer) session(ctx context.Context) error {
	cfg := c.bus.Sarama()
	cfg.Consumer.Return.Errors = false
	cfg.Consumer.Group.Rebalance.Strategy = nil //nolint:staticcheck // goka's choice would override the next line
	cfg.Consumer.Group.Rebalance.GroupStrategies = []sarama.BalanceStrategy{sarama.NewBalanceStrategyRange()}
	cfg.Consumer.Group.Heartbeat.Interval = time.Second
	cfg.ChannelBufferSize = 16 // a message is a whole batch
	group, err := sarama.NewConsumerGroup(c.bus.Brokers(), c.topic(), cfg)
	if err != nil {
		return err
	}
	defer group.Close()
	for err == nil && ctx.Err() == nil {
		err = group.Consume(ctx, []string{c.topic()}, c)
	}
	return err
}

// Setup reads the metadata of the last commit, which sarama does not hand over.
func (c *consumer) Setup(session sarama.ConsumerGroupSession) error {
	c.published = map[int32]int64{}
	if len(session.Claims()[c.topic()]) == 0 {
		return nil
	}
	admin, err := sarama.NewClusterAdmin(c.bus.Brokers(), c.bus.Sarama())
	if err != nil {
		return err
	}
	defer admin.Close()
	commits, err := admin.ListConsumerGroupOffsets(c.topic(), session.Claims())
	if err != nil {
		return err
	}
	for partition, commit := range commits.Blocks[c.topic()] {
		c.published[partition], _ = strconv.ParseInt(commit.Metadata, 10, 64) // without it, all is sent again
	}
	return nil
}

func (c *consumer) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (c *consumer) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	a, published := c.fresh(), c.published[claim.Partition()]
	for {
		select {
		case <-session.Context().Done():
			return nil
		case m, ok := <-claim.Messages():
			if !ok {
				return nil
			}
			if published > claim.HighWaterMarkOffset() {
				published = 0 // the topic was made anew
			}
			b, unreadable := decodeBatch(m.Value)
			var out output
			if unreadable == nil {
				out = a.add(b, m.Offset)
			}
			if m.Offset < published {
				continue
			}
			if err := c.publish(session.Context(), out, m, unreadable); err != nil {
				return err
			}
			// One of the two takes effect: MarkOffset only moves on, and ResetOffset only stays or goes back.
			resume, done := a.resumeAt(m.Offset+1), strconv.FormatInt(m.Offset+1, 10)
			session.MarkOffset(m.Topic, m.Partition, resume, done)
			session.ResetOffset(m.Topic, m.Partition, resume, done)
		}
	}
}

func (c *consumer) publish(ctx context.Context, out output, m *sarama.ConsumerMessage, unreadable error) error {
	if unreadable != nil {
		letter := topics.DeadLetter{
			Topic: m.Topic, Partition: int(m.Partition), Offset: m.Offset, Value: m.Value,
			Reason: "not a batch of the relay's, which alone may write to this topic: " + unreadable.Error(),
		}
		return bus.Retry(ctx, c.publisher.Log, "write a dead letter", func() error { return setAside(ctx, c.bus, c.publisher.Cluster, letter) })
	}
	if err := c.publisher.Events(ctx, out.events); err != nil {
		return err
	}
	return c.publisher.Samples(ctx, out.samples)
}
