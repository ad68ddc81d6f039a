// Package bus is Laggard's one way to Kafka. It makes the topics, writes with
// acknowledgement, and consumes with a commit only after the work is done.
package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"
)

// ClientID is Laggard's name in the brokers' logs and quotas.
const ClientID = "laggard"

const requestTimeout = 10 * time.Second

// Bus is safe for concurrent use. It connects when it is first used.
type Bus struct {
	cfg      Config
	log      *slog.Logger
	security *security
	// watchEvery is how often a consumer looks for new partitions.
	watchEvery time.Duration

	clock        clock
	brokerOffset atomic.Pointer[time.Duration]
	// groups holds the topics that each of this process's consumer groups reads.
	groups sync.Map

	mu      sync.Mutex
	clients map[string]client // by topic
}

// New returns a bus to the brokers in cfg.
func New(cfg Config, log *slog.Logger) *Bus {
	return &Bus{
		cfg: cfg, log: log, security: &security{tls: cfg.TLS, sasl: cfg.SASL},
		watchEvery: 10 * time.Second, clients: map[string]client{},
	}
}

// Brokers returns the configured addresses.
func (b *Bus) Brokers() []string { return slices.Clone(b.cfg.Brokers) }

// Close drops the idle connections. Call it after the last write.
func (b *Bus) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, c := range b.clients {
		c.reset()
	}
	b.security.kerberos.forget()
}

// client asks only about its own topics, so that thousands of shippers do not
// each keep downloading the layout of a whole shared cluster.
type client struct {
	*kafka.Client
	transport *kafka.Transport
}

func (b *Bus) newClient(names ...string) client {
	transport := &kafka.Transport{
		Dial: b.dial, DialTimeout: requestTimeout,
		ClientID: ClientID, MetadataTopics: names, MetadataTTL: time.Minute,
	}
	return client{&kafka.Client{Addr: b.bootstrap(), Transport: transport, Timeout: requestTimeout}, transport}
}

func (b *Bus) clientFor(topic string) client {
	b.mu.Lock()
	defer b.mu.Unlock()
	c, ok := b.clients[topic]
	if !ok {
		c = b.newClient(topic)
		b.clients[topic] = c
	}
	return c
}

// reset forgets the connections and the layout. kafka-go keeps both after an
// error, and would go on asking a broker that no longer leads.
func (c client) reset() { c.transport.CloseIdleConnections() }

// partitions returns the topic's partitions, from the cached layout.
func (c client) partitions(ctx context.Context, topic string) ([]kafka.Partition, error) {
	layout, err := c.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{topic}})
	if err != nil {
		return nil, err
	}
	switch t := layout.Topics[0]; {
	case errors.Is(t.Error, kafka.UnknownTopicOrPartition):
		return nil, fmt.Errorf("topic %s %w: `laggard serve` creates it for its own cluster name", topic, ErrNoTopic)
	case t.Error != nil:
		return nil, fmt.Errorf("topic %s: %w", topic, t.Error)
	case len(t.Partitions) == 0:
		return nil, fmt.Errorf("topic %s has no partitions yet", topic)
	default:
		return t.Partitions, nil
	}
}

// Sleep reports whether ctx outlived the pause.
func Sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}
