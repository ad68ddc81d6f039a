// Package broker runs a Kafka broker inside the process. It is for the demo,
// trials and tests: it has no replicas, and a crash can lose a partition.
package broker

import (
	"cmp"
	"fmt"
	"net"

	"github.com/twmb/franz-go/pkg/kfake"
)

// Config says where the broker listens and keeps its data.
type Config struct {
	// Dir holds the topics across restarts. If it is empty they stay in memory.
	Dir string `yaml:"dir"`
	// Listen is a host and port. If it is empty, a free port on loopback is taken.
	Listen string `yaml:"listen"`
}

// Broker is a running broker.
type Broker struct{ cluster *kfake.Cluster }

// Start returns once the broker takes connections.
func Start(cfg Config) (*Broker, error) {
	listener, err := net.Listen("tcp", cmp.Or(cfg.Listen, "127.0.0.1:0"))
	if err != nil {
		return nil, fmt.Errorf("embedded broker: %w: choose another address", err)
	}
	cluster, err := kfake.NewCluster(
		kfake.NumBrokers(1),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return listener, nil }),
		kfake.DataDir(cfg.Dir),
		kfake.BrokerConfigs(map[string]string{
			// Unlike Kafka, it would apply a broker-wide retention to compacted topics too.
			"log.retention.ms":       "-1",
			"log.cleaner.backoff.ms": "60000",
		}),
	)
	if err != nil {
		_ = listener.Close()
		return nil, fmt.Errorf("embedded broker in folder %q: %w", cfg.Dir, err)
	}
	return &Broker{cluster}, nil
}

// Addr is the host and port to give to clients.
func (b *Broker) Addr() string { return b.cluster.ListenAddrs()[0] }

// Close stops the broker and saves its data.
func (b *Broker) Close() { b.cluster.Close() }
