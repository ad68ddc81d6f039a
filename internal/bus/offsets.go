package bus

import (
	"maps"
	"sync"
)

type topicPartition struct {
	topic     string
	partition int
}

// offsets holds where each partition is to be resumed. Any goroutine may set
// one, and one goroutine commits.
type offsets struct {
	mu        sync.Mutex
	next      map[topicPartition]Bookmark
	committed map[topicPartition]Bookmark
}

func newOffsets() *offsets { return &offsets{next: map[topicPartition]Bookmark{}} }

func (o *offsets) set(topic string, partition int, next Bookmark) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.next[topicPartition{topic, partition}] = next
}

func (o *offsets) commit(send func(map[topicPartition]Bookmark) error) error {
	o.mu.Lock()
	next := maps.Clone(o.next)
	o.mu.Unlock()
	if maps.Equal(next, o.committed) {
		return nil
	}
	if err := send(next); err != nil {
		return err
	}
	o.committed = next
	return nil
}
