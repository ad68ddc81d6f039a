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
	metrics   *metrics
	warning   occasional

	client    sarama.Client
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
	cfg.Consumer.Group.Rebalance.Strategy = nil // goka's choice would override the next line
	cfg.Consumer.Group.Rebalance.GroupStrategies = []sarama.BalanceStrategy{sarama.NewBalanceStrategyRange()}
	cfg.Consumer.Group.Heartbeat.Interval = time.Second
	cfg.Consumer.Group.Session.Timeout = 6 * time.Second // the least that brokers allow
	cfg.ChannelBufferSize = 16                           // a message is a whole batch
	var err error
	if c.client, err = sarama.NewClient(c.bus.Brokers(), cfg); err != nil {
		return err
	}
	defer c.client.Close()
	group, err := sarama.NewConsumerGroupFromClient(c.topic(), c.client)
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
	if len(session.Claims()[c.topic()]) == 0 {
		return nil
	}
	coordinator, err := c.client.Coordinator(c.topic())
	if err != nil {
		return err
	}
	commits, err := coordinator.FetchOffset(sarama.NewOffsetFetchRequest(c.client.Config().Version, c.topic(), session.Claims()))
	if err != nil {
		return err
	}
	c.published = map[int32]int64{}
	for partition, commit := range commits.Blocks[c.topic()] {
		c.published[partition], _ = strconv.ParseInt(commit.Metadata, 10, 64) // without it, all is sent again
	}
	return nil
}

func (c *consumer) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (c *consumer) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	a, published := c.fresh(), c.published[claim.Partition()]
	defer c.metrics.holding(0, 0)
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
			c.metrics.holding(a.running(), a.heldBytes)
			// One of the two takes effect: MarkOffset only moves on, and ResetOffset only stays or goes back.
			resume, done := a.resumeAt(m.Offset+1), strconv.FormatInt(m.Offset+1, 10)
			session.MarkOffset(m.Topic, m.Partition, resume, done)
			session.ResetOffset(m.Topic, m.Partition, resume, done)
		}
	}
}

func (c *consumer) publish(ctx context.Context, out output, m *sarama.ConsumerMessage, unreadable error) error {
	if unreadable != nil {
		c.metrics.deadLetters.Inc()
		letter := topics.DeadLetter{
			Topic: m.Topic, Partition: int(m.Partition), Offset: m.Offset, Value: m.Value,
			Reason: "not a batch of the relay's, which alone may write to this topic: " + unreadable.Error(),
		}
		return bus.Retry(ctx, c.publisher.Log, "write a dead letter", func() error { return setAside(ctx, c.bus, c.publisher.Cluster, letter) })
	}
	if err := c.publisher.Events(ctx, out.events); err != nil {
		return err
	}
	if err := c.publisher.Samples(ctx, out.samples); err != nil {
		return err
	}
	c.metrics.sent(out)
	switch {
	case out.forced:
		c.publisher.Log.Warn("a partition of the relay's input is too far behind to wait for, so some lines may be read out of order")
	case out.late > 0 && c.warning.due():
		c.publisher.Log.Warn("log lines came too late to be put in order, and attempts may be missed: raise relay.disorder", "lines", out.late)
	}
	return nil
}
