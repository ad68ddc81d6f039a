package web

import (
	"context"
	"errors"
	"time"

	"laggard/internal/bus"
)

const watchEvery = 5 * time.Second

// awaitTopics logs nothing, since whoever creates the topics says why that fails.
func (f *feed) awaitTopics(ctx context.Context, b *bus.Bus) {
	for {
		err := b.Ping(ctx, f.store.cluster.Incidents())
		f.mu.Lock()
		if f.unreached = err != nil && !errors.Is(err, bus.ErrNoTopic); err == nil {
			f.answered = time.Now()
		}
		f.mu.Unlock()
		if err == nil || !wait(ctx, time.Second/2) {
			return
		}
	}
}

// wait reports false if ctx ends first.
func wait(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
