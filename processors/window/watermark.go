package window

import (
	"fmt"
	"slices"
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

// Watermark works out the event time up to which windows may close.
//
// It measures waits in arrival time, when records reached Kafka, and only as far
// as every partition has been read. So a backlog is judged as it would have
// been live, however unevenly its partitions are caught up on.
type Watermark struct {
	Read     map[string][]time.Time // by topic and partition: the arrival time read up to
	Sources  map[string]time.Time   // the event time that each awaited source has passed
	Arrivals []Arrival              // both times rise
	At       time.Time
}

// Arrival notes that an event time had been seen by an arrival time.
type Arrival struct{ By, Newest time.Time }

// Observe takes a batch of input.
func (w *Watermark) Observe(cfg Config, mark topics.Mark, events []topics.TaskEvent) {
	if w.Read == nil {
		w.Read = map[string][]time.Time{}
	}
	if w.Sources == nil {
		w.Sources = map[string]time.Time{}
	}
	read := w.Read[mark.Topic]
	read = append(read, make([]time.Time, max(mark.Partitions-len(read), 0))...)
	if !mark.Partial {
		read[mark.Partition] = later(read[mark.Partition], mark.Through)
	}
	w.Read[mark.Topic] = read

	var newest time.Time
	for i := range events {
		e := &events[i]
		newest = later(newest, e.Time)
		switch {
		case e.Action == topics.SourceEnded:
			delete(w.Sources, e.Source)
		// A source further behind than the longest wait is replaying, or has a wrong clock.
		case w.At.IsZero() || w.At.Sub(e.Time) < cfg.LongestWait:
			w.Sources[e.Source] = later(w.Sources[e.Source], e.Time)
		}
	}
	if !newest.IsZero() {
		w.note(Arrival{By: mark.Through, Newest: newest})
	}
}

func (w *Watermark) note(a Arrival) {
	i := w.arrivedBy(a.By)
	if i > 0 && !w.Arrivals[i-1].Newest.Before(a.Newest) {
		return
	}
	end := i
	for end < len(w.Arrivals) && !w.Arrivals[end].Newest.After(a.Newest) {
		end++
	}
	w.Arrivals = slices.Replace(w.Arrivals, i, end, a)
}

// arrivedBy counts the arrivals up to t.
func (w *Watermark) arrivedBy(t time.Time) int {
	i, _ := slices.BinarySearchFunc(w.Arrivals, t, func(a Arrival, t time.Time) int {
		if a.By.After(t) {
			return 1
		}
		return -1
	})
	return i
}

// Beat returns the arrival time up to which every partition of the topics has been read.
func (w *Watermark) Beat(inputs ...string) time.Time {
	var all []time.Time
	for _, topic := range inputs {
		if len(w.Read[topic]) == 0 {
			return time.Time{}
		}
		all = append(all, w.Read[topic]...)
	}
	return slices.MinFunc(all, time.Time.Compare)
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
// came for a whole window, it counts that event's window as over.
func (w *Watermark) newest(t time.Time) time.Time {
	i := w.arrivedBy(t)
	if i == 0 {
		return time.Time{}
	}
	a := w.Arrivals[i-1]
	if i == len(w.Arrivals) && t.Sub(a.By) >= topics.Window {
		return topics.WindowEnd(a.Newest)
	}
	return a.Newest
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
