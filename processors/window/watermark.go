package window

import (
	"fmt"
	"sort"
	"time"

	"laggard/topics"
)

// Config says how long a window stays open.
type Config struct {
	// Grace is how long a window waits for sources that nobody has heard of yet.
	Grace time.Duration `yaml:"grace"`
	// LongestWait is how long it waits for a known source that has fallen behind.
	LongestWait time.Duration `yaml:"longest_wait"`
}

// DefaultConfig returns waits that suit Laggard's own shipper.
func DefaultConfig() Config { return Config{Grace: 2 * time.Second, LongestWait: time.Minute} }

// Validate reports a wait that cannot work.
func (c Config) Validate() error {
	if c.Grace < 0 || c.LongestWait < c.Grace || c.LongestWait > time.Hour {
		return fmt.Errorf("grace %v and longest_wait %v: keep 0s <= grace <= longest_wait <= 1h", c.Grace, c.LongestWait)
	}
	return nil
}

// Watermark works out the event time up to which windows may close. It measures
// waits in arrival time, which it takes from the ticks of an [Inbox].
type Watermark struct {
	Sources  map[string]time.Time // the event time that each awaited source has passed
	Arrivals []Arrival            // both times rise
	At       time.Time
}

// Arrival notes that an event time had been seen by an arrival time.
type Arrival struct{ By, Newest time.Time }

// Observe takes events that had arrived by beat.
func (w *Watermark) Observe(cfg Config, beat time.Time, events []topics.TaskEvent) {
	if w.Sources == nil {
		w.Sources = map[string]time.Time{}
	}
	// A source further behind than the longest wait is replaying, or has a wrong clock.
	hopeless := w.At.Add(-cfg.LongestWait)
	var newest time.Time
	for i := range events {
		e := &events[i]
		newest = later(newest, e.Time)
		if e.Action == topics.SourceEnded {
			delete(w.Sources, e.Source)
		} else if e.Time.After(hopeless) && e.Time.After(w.Sources[e.Source]) {
			w.Sources[e.Source] = e.Time
		}
	}
	if n := len(w.Arrivals); len(events) > 0 && (n == 0 || newest.After(w.Arrivals[n-1].Newest)) {
		w.Arrivals = append(w.Arrivals, Arrival{By: beat, Newest: newest})
	}
}

// Advance returns the watermark at a beat.
func (w *Watermark) Advance(cfg Config, beat time.Time) time.Time {
	overdue := w.newest(beat.Add(-cfg.LongestWait))
	mark := w.newest(beat.Add(-cfg.Grace))
	for source, passed := range w.Sources {
		if passed.Before(overdue) {
			delete(w.Sources, source) // awaited again when it speaks
		} else if passed.Before(mark) {
			mark = passed
		}
	}
	w.At = later(w.At, later(mark, overdue))
	w.Arrivals = w.Arrivals[max(w.arrivedBy(beat.Add(-cfg.LongestWait))-1, 0):]
	return w.At
}

// newest returns the latest event time that had arrived by t. If nothing newer
// came for a whole window, it counts that event's window as over. It is never
// past t, so a clock that runs ahead cannot leave the right ones late.
func (w *Watermark) newest(t time.Time) time.Time {
	i := w.arrivedBy(t)
	if i == 0 {
		return time.Time{}
	}
	a := w.Arrivals[i-1]
	if i == len(w.Arrivals) && t.Sub(a.By) >= topics.Window {
		a.Newest = topics.WindowEnd(a.Newest)
	}
	if a.Newest.After(t) {
		return t
	}
	return a.Newest
}

// arrivedBy counts the arrivals up to t.
func (w *Watermark) arrivedBy(t time.Time) int {
	return sort.Search(len(w.Arrivals), func(i int) bool { return w.Arrivals[i].By.After(t) })
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
