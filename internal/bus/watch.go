package bus

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/segmentio/kafka-go"
)

// scrapePatience leaves Prometheus time to take the other metrics when Kafka hangs.
const scrapePatience = 3 * time.Second

// Ping reports whether a broker answers, and has the topic.
func (b *Bus) Ping(ctx context.Context, topic string) error {
	c := b.newClient(topic)
	defer c.reset()
	_, err := c.partitions(ctx, topic)
	return err
}

// Watch adds a group to the lag metric. [Bus.Consume] does so for its own.
func (b *Bus) Watch(group string, topics ...string) { b.groups.Store(group, topics) }

// Register adds the consumers' lag to reg.
func (b *Bus) Register(reg prometheus.Registerer) {
	reg.MustRegister(lagCollector{b, prometheus.NewDesc("laggard_consumer_lag_records",
		"Records that the group, with all its instances, has yet to commit. It is absent while Kafka does not answer.",
		[]string{"group", "topic"}, nil)})
}

// lagCollector asks Kafka at each scrape, since a consumer that is stuck does
// not know how far behind it has fallen.
type lagCollector struct {
	bus  *Bus
	desc *prometheus.Desc
}

func (c lagCollector) Describe(out chan<- *prometheus.Desc) { out <- c.desc }

func (c lagCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapePatience)
	defer cancel()
	var asking sync.WaitGroup
	for group, topics := range c.bus.groups.Range {
		for _, topic := range topics.([]string) {
			asking.Go(func() {
				if progress, err := c.bus.Progress(ctx, group.(string), topic); err == nil {
					out <- prometheus.MustNewConstMetric(c.desc, prometheus.GaugeValue, float64(progress.lag()), group.(string), topic)
				}
			})
		}
	}
	asking.Wait()
}

// Progress is a group's place in each partition of a topic.
type Progress []struct{ Next, End int64 }

func (p Progress) lag() (records int64) {
	for _, partition := range p {
		records += max(partition.End-partition.Next, 0)
	}
	return records
}

// Progress returns where a new member of the group would begin, and where the topic ends.
func (b *Bus) Progress(ctx context.Context, group, topic string) (_ Progress, err error) {
	c := b.clientFor(topic)
	defer func() {
		if err != nil {
			c.reset()
		}
	}()
	partitions, err := c.partitions(ctx, topic)
	if err != nil {
		return nil, err
	}
	all := ids(partitions)
	committed, err := c.OffsetFetch(ctx, &kafka.OffsetFetchRequest{GroupID: group, Topics: map[string][]int{topic: all}})
	if err != nil {
		return nil, err
	}
	if committed.Error != nil && !errors.Is(committed.Error, kafka.GroupIdNotFound) {
		return nil, committed.Error
	}
	bounds, err := c.bounds(ctx, topic, all...)
	if err != nil {
		return nil, err
	}
	progress := make(Progress, len(all))
	for _, p := range bounds {
		progress[p.Partition].Next, progress[p.Partition].End = p.FirstOffset, p.LastOffset
	}
	for _, p := range committed.Topics[topic] {
		if p.Error != nil && committed.Error == nil {
			return nil, p.Error
		}
		progress[p.Partition].Next = max(progress[p.Partition].Next, p.CommittedOffset)
	}
	return progress, nil
}
