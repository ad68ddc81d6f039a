package bus

import (
	"maps"
	"sync"

	"github.com/segmentio/kafka-go"
)

type topicPartition struct {
	topic     string
	partition int
}

// offsets holds where each partition is to be resumed. Any goroutine may set
// one, and one goroutine commits.
type offsets struct {
	mu        sync.Mutex
	next      map[topicPartition]int64
	committed map[topicPartition]int64
}

func newOffsets() *offsets { return &offsets{next: map[topicPartition]int64{}} }

func (o *offsets) set(topic string, partition int, next int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.next[topicPartition{topic, partition}] = next
}

func (o *offsets) commit(generation *kafka.Generation) error {
	o.mu.Lock()
	next := maps.Clone(o.next)
	o.mu.Unlock()
	if maps.Equal(next, o.committed) {
		return nil
	}
	request := map[string]map[int]int64{}
	for at, offset := range next {
		if request[at.topic] == nil {
			request[at.topic] = map[int]int64{}
		}
		request[at.topic][at.partition] = offset
	}
	if err := generation.CommitOffsets(request); err != nil {
		return err
	}
	o.committed = next
	return nil
}
