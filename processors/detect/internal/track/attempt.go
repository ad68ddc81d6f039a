package track

import (
	"strings"

	"laggard/topics"
)

// Status is how much is known of an attempt's time.
type Status uint8

// The values are stored.
const (
	Running Status = 0
	Done    Status = 1 // it succeeded, so its time is exact
	Cut     Status = 2 // it was killed, so it needed at least its time
	Void    Status = 3 // its time says nothing of its node
)

// Attempt is one run of a task on a node. Times are in seconds.
type Attempt struct {
	Key    string `cbor:"1,keyasint,omitzero"` // within its source
	Status Status `cbor:"2,keyasint,omitzero"`

	Since  float64 `cbor:"3,keyasint"`          // when its clock began
	Waited float32 `cbor:"4,keyasint,omitzero"` // for input, before that
	// ShareAt is what its node's clock read then, while it runs.
	ShareAt float64 `cbor:"5,keyasint,omitzero"`
	// Took and Shared are its time and concurrency, once it has ended.
	Took   float32 `cbor:"6,keyasint,omitzero"`
	Shared float32 `cbor:"7,keyasint,omitzero"`
	Slots  int32   `cbor:"8,keyasint"` // of its node

	// StartUp and Reported are its times at its first and its last report of
	// progress, and Gap is the longest time to one. All are zero if there was none.
	StartUp  float32 `cbor:"9,keyasint,omitzero"`
	Reported float32 `cbor:"10,keyasint,omitzero"`
	Gap      float32 `cbor:"11,keyasint,omitzero"`

	// These are zero if its source does not tell.
	Input float32 `cbor:"12,keyasint,omitzero"` // bytes
	CPU   float32 `cbor:"13,keyasint,omitzero"`
	// GC is the share of its time spent collecting garbage: until it ends, that of
	// its executor's last attempt.
	GC float32 `cbor:"14,keyasint,omitzero"`
	// Cold is set if its executor had finished nothing when it began.
	Cold bool `cbor:"15,keyasint,omitzero"`
	// Warming is set if that was so until a moment before.
	Warming bool `cbor:"18,keyasint,omitzero"`
	// Beaten is the time in which another node did its very task, at its concurrency.
	Beaten float32 `cbor:"16,keyasint,omitzero"`
	// Index is the number that its task's name ends in, plus one, or zero.
	Index int32 `cbor:"17,keyasint,omitzero"`

	host   string  `cbor:"-"`
	source *Source `cbor:"-"`
	// clock is its node's, or its source's own for that node while the source is behind.
	clock, node *Clock `cbor:"-"`
	ends        *Ends  `cbor:"-"`
}

// Ends counts the attempts of a group that have ended, so that nobody need go through them all.
type Ends struct{ All, Done int }

// CountIn has its end counted, whether that is past or to come.
func (a *Attempt) CountIn(ends *Ends) {
	if a.ends = ends; a.Status == Running {
		return
	}
	if a.ends, ends.All = nil, ends.All+1; a.Status == Done {
		ends.Done++
	}
}

// Abandon stops its time, if that runs, at the last that its source spoke.
func (a *Attempt) Abandon() {
	if a.Status == Running {
		a.stop(Cut, a.Seconds())
	}
}

// Beside reports whether two indices are of neighbouring tasks, whose data may be alike.
func Beside(a, b int32) bool { return a > 0 && b > 0 && max(a-b, b-a) == 1 }

// ID returns its name within its job.
func (a *Attempt) ID(job string) string {
	return strings.TrimPrefix(strings.TrimPrefix(a.Key, job), "/")
}

// Outcome is empty while it runs.
func (a *Attempt) Outcome() topics.Action {
	return [...]topics.Action{Done: topics.Succeeded, Cut: topics.Killed, Void: topics.Failed}[a.Status]
}

// Seconds returns its time, as far as its source can vouch for it.
func (a *Attempt) Seconds() float64 {
	if a.Status != Running {
		return float64(a.Took)
	}
	return a.vouched(a.source.Heard)
}

// vouched stops the time of an attempt that has missed a few reports. Its node
// may be down, and that is not slowness.
func (a *Attempt) vouched(now float64) float64 {
	const missed = 3
	if a.Gap > 0 {
		return min(now-a.Since, float64(a.Reported+missed*a.Gap))
	}
	return now - a.Since
}

// Concurrency returns the harmonic mean of the attempts at work on its node.
func (a *Attempt) Concurrency() float64 {
	if a.Status != Running {
		return float64(a.Shared)
	}
	time, share := a.clock.at(a.source.Heard)
	if share <= a.ShareAt {
		return float64(max(a.clock.working, 1))
	}
	return max((time-a.Since)/(share-a.ShareAt), 1)
}

func (a *Attempt) report(now float64) {
	elapsed := float32(now - a.Since)
	if a.Gap == 0 {
		a.StartUp = elapsed
	}
	a.Gap, a.Reported = max(a.Gap, elapsed-a.Reported), elapsed
}

// move puts it on another clock, with its concurrency so far.
func (a *Attempt) move(to *Clock, now float64) {
	concurrency := a.Concurrency()
	a.clock.wind(now)
	a.clock.working--
	to.wind(now)
	to.working++
	a.clock, a.ShareAt = to, to.Share-(to.Time-a.Since)/concurrency
}

func (a *Attempt) stop(status Status, seconds float64) {
	a.Took, a.Shared, a.Status = float32(max(seconds, 0)), float32(a.Concurrency()), status
	a.clock.wind(a.source.Heard)
	a.clock.working--
	delete(a.source.running, a.Key)
	a.ShareAt, a.source, a.clock, a.node = 0, nil, nil, nil
	if a.ends != nil {
		a.CountIn(a.ends)
	}
}
