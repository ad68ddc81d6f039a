package publish

import (
	"context"
	"slices"
	"sync"
)

// A queue passes records from one goroutine to another, and counts them.
type queue[R any] struct {
	mu           sync.Mutex
	waiting      []R
	added, ended uint64 // ended: acknowledged or dropped
	wake         chan struct{}
}

func newQueue[R any]() *queue[R] { return &queue[R]{wake: make(chan struct{}, 1)} }

func (q *queue[R]) add(r R) uint64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, r)
	q.added++
	select {
	case q.wake <- struct{}{}:
	default:
	}
	return q.added
}

// take removes up to n of the oldest records.
func (q *queue[R]) take(n int) []R {
	q.mu.Lock()
	defer q.mu.Unlock()
	n = min(n, len(q.waiting))
	taken := slices.Clone(q.waiting[:n])
	q.waiting = q.waiting[n:]
	return taken
}

// next waits for records. It gives none once closing is closed and the queue is
// empty, or ctx has ended.
func (q *queue[R]) next(ctx context.Context, closing <-chan struct{}, n int) []R {
	for {
		if taken := q.take(n); len(taken) > 0 {
			return taken
		}
		select {
		case <-q.wake:
		case <-closing:
			return q.take(n)
		case <-ctx.Done():
			return nil
		}
	}
}

func (q *queue[R]) end(n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.ended += uint64(n)
}

func (q *queue[R]) counts() (added, ended uint64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.added, q.ended
}
