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

// watchDiagnosis goes by its commits, since it may run on another server, and is silent while no node is faulty.
func (f *feed) watchDiagnosis(ctx context.Context, b *bus.Bus) {
	var s stall
	for topic := f.store.cluster.Diagnosis(); wait(ctx, watchEvery); {
		if progress, err := b.Progress(ctx, topic, topic); err == nil && len(progress) > 0 {
			stood := s.observe(progress[0].Next, progress[0].End, f.store.size())
			f.mu.Lock()
			f.undiagnosed = stood
			f.mu.Unlock()
		}
	}
}

// stall times a processor that commits nothing while its input grows.
type stall struct {
	next, end int64
	stood     time.Duration
}

// observe takes its offsets every [watchEvery], and returns for how long it has stood
// if that is too long. It commits every 10 s, and up to 3 minutes apart on a large cluster.
func (s *stall) observe(next, end int64, nodes int) time.Duration {
	if next != s.next {
		s.stood = 0
	} else if end != s.end {
		s.stood += watchEvery
	}
	if s.next, s.end = next, end; s.stood < min(45*time.Second+time.Duration(nodes)*20*time.Millisecond, 4*time.Minute) {
		return 0
	}
	return s.stood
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
