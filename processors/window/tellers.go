package window

import (
	"maps"
	"time"

	"github.com/cespare/xxhash/v2"

	"laggard/topics"
)

const (
	// takeOverAfter is how far past a teller's last word the other kind of log must be to
	// take its place. A shipper that is up sends heartbeats far more often.
	takeOverAfter = time.Minute
	// A teller is kept for as long as a repeat could still be taken for evidence.
	tellerLife  = 2 * time.Hour
	forgetEvery = 10 * time.Minute
)

// Tellers sees that a Spark task is told of once. Its driver's log and its event log may
// both be followed, and their stamps differ. So the first to tell of an application keeps
// it, until it falls silent. Its zero value is ready for use.
type Tellers struct {
	Jobs  map[string]*Teller `cbor:"1,keyasint,omitempty"`
	Swept time.Time          `cbor:"2,keyasint,omitzero"`
}

// Teller is the log that an application's tasks are taken from.
type Teller struct {
	Source  string    `cbor:"1,keyasint"`
	Heard   time.Time `cbor:"2,keyasint"` // its latest event's time
	Arrived time.Time `cbor:"3,keyasint"`
	// Last has hashes of an event log's events at Heard. A follower that was killed sends
	// its last burst again, and time alone cannot tell these from new ones.
	Last map[uint64]bool `cbor:"4,keyasint,omitempty"`
}

// Admit reports whether an event that arrived by beat is news.
func (t *Tellers) Admit(e *topics.TaskEvent, beat time.Time) bool {
	if !e.OfSparkTask() && e.Action != topics.Heartbeat {
		return true
	}
	teller := t.Jobs[e.Job]
	switch {
	case teller != nil && teller.Source == e.Source:
	case e.Action == topics.Heartbeat:
		return true
	case teller != nil && topics.IsEventLog(teller.Source) != topics.IsEventLog(e.Source) && e.Time.Sub(teller.Heard) <= takeOverAfter:
		return false
	default: // the first, the application's next run, or one that takes over
		if t.Jobs == nil {
			t.Jobs = map[string]*Teller{}
		}
		teller = &Teller{Source: e.Source}
		t.Jobs[e.Job] = teller
	}
	if topics.IsEventLog(e.Source) && teller.repeats(e) {
		return false
	}
	teller.Heard, teller.Arrived = later(teller.Heard, e.Time), beat
	return true
}

func (t *Teller) repeats(e *topics.TaskEvent) bool {
	if e.Time.After(t.Heard) {
		clear(t.Last)
	}
	id := xxhash.Sum64String(e.Attempt + string(e.Action))
	if e.Time.Before(t.Heard) || t.Last[id] {
		return true
	}
	if t.Last == nil {
		t.Last = map[uint64]bool{}
	}
	t.Last[id] = true
	return false
}

// Forget drops the applications that have long been silent.
func (t *Tellers) Forget(beat time.Time) {
	if step := beat.Truncate(forgetEvery); step.After(t.Swept) {
		t.Swept = step
		maps.DeleteFunc(t.Jobs, func(_ string, teller *Teller) bool { return step.Sub(teller.Arrived) > tellerLife })
	}
}
