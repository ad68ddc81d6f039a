package bus_test

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"laggard/internal/bus"
)

func tail(t *testing.T, b *bus.Bus, back int64) *consumer {
	t.Helper()
	c := &consumer{}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { b.Tail(ctx, tasks, back, c.keep) })
	t.Cleanup(func() { cancel(); running.Wait() })
	return c
}

func TestEveryTailSeesEveryRecord(t *testing.T) {
	t.Parallel()
	_, b := kafkaWithTopics(t)
	before := write(t, b, tasks, 0, 100)
	tails := []*consumer{tail(t, b, bus.Everything), tail(t, b, bus.Everything)}
	after := write(t, b, tasks, 100, 200)
	for _, c := range tails {
		c.caughtUp(t, partitions)
		assert.Equal(t, slices.Concat(before, after), c.values())
	}
}

func TestATailBeginsNearTheEnd(t *testing.T) {
	t.Parallel()
	_, b := kafkaWithTopics(t)
	write(t, b, tasks, 0, 1000)
	c := tail(t, b, 2*partitions)
	c.caughtUp(t, partitions)
	assert.Len(t, c.values(), 2*partitions)
	assert.Contains(t, c.values(), "000999")
}
