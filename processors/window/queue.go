// Package window sorts task events into windows of event time, and decides when
// a window is complete. It reads no clock: every time comes with the input.
package window

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"laggard/topics"
)

// linger is how long windows keep coming after the last event. Beyond it time
// jumps to the next event, so that a weekend without jobs costs nothing.
const linger = 2 * time.Minute

// Queue holds the events of windows that are still open.
type Queue struct {
	Closed time.Time // the end of the last closed window
	Active time.Time // the end of the last closed window that had events
	Open   []*Window // in order
}

// Window is the events in the [topics.Window] before End.
type Window struct {
	End    time.Time
	Events []topics.TaskEvent
}

// Add queues an event, or reports false if its window has closed.
func (q *Queue) Add(e topics.TaskEvent) bool {
	if e.Time.Before(q.Closed) {
		return false
	}
	i := len(q.Open) - 1
	if i < 0 || !e.Time.Before(q.Open[i].End) || q.Open[i].End.Sub(e.Time) > topics.Window {
		end, found := topics.WindowEnd(e.Time), false
		if i, found = slices.BinarySearchFunc(q.Open, end, func(w *Window, t time.Time) int { return w.End.Compare(t) }); !found {
			q.Open = slices.Insert(q.Open, i, &Window{End: end})
		}
	}
	q.Open[i].Events = append(q.Open[i].Events, e)
	return true
}

// Close closes the windows that end by watermark, in order. Their events come
// sorted and without duplicates, so the order of arrival leaves no trace.
func (q *Queue) Close(watermark time.Time) iter.Seq[Window] {
	return func(yield func(Window) bool) {
		for {
			next := Window{End: q.Closed.Add(topics.Window)}
			idle := q.Active.IsZero() || next.End.Sub(q.Active) > linger
			hasEvents := len(q.Open) > 0 && (idle || q.Open[0].End.Equal(next.End))
			if hasEvents {
				next = *q.Open[0]
			}
			if (idle && !hasEvents) || next.End.After(watermark) {
				return
			}
			q.Closed = next.End
			if hasEvents {
				q.Active, q.Open = next.End, slices.Delete(q.Open, 0, 1)
				next.Events = canonical(next.Events)
			}
			if !yield(next) {
				return
			}
		}
	}
}

func canonical(events []topics.TaskEvent) []topics.TaskEvent {
	// Events are big, so they are sorted by pointer and moved once.
	order := make([]*topics.TaskEvent, len(events))
	for i := range events {
		order[i] = &events[i]
	}
	slices.SortFunc(order, compare)
	order = slices.CompactFunc(order, func(a, b *topics.TaskEvent) bool { return compare(a, b) == 0 })
	sorted := make([]topics.TaskEvent, len(order))
	for i, e := range order {
		sorted[i] = *e
	}
	return sorted
}

func compare(a, b *topics.TaskEvent) int {
	// Topics carry milliseconds, so finer stamps must not decide the order.
	if c := cmp.Compare(a.Time.UnixMilli(), b.Time.UnixMilli()); c != 0 {
		return c
	}
	if c := cmp.Compare(rank(a.Action), rank(b.Action)); c != 0 {
		return c
	}
	return cmp.Or(cmp.Compare(a.Attempt, b.Attempt), cmp.Compare(a.Job, b.Job), cmp.Compare(a.Source, b.Source), cmp.Compare(a.Host, b.Host))
}

var life = []topics.Action{
	topics.Started, topics.Released, topics.Progress, topics.Failed, topics.Succeeded, topics.Killed,
	topics.NodeLost, topics.Heartbeat, topics.SourceEnded,
}

// rank orders actions that share a stamp as an attempt lives through them.
func rank(a topics.Action) int { return slices.Index(life, a) }
