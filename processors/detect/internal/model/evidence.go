package model

import "laggard/topics"

// Tally is what one or more waves say of a node. Tallies add up.
type Tally struct {
	Start float64 `cbor:"1,keyasint"`
	End   float64 `cbor:"2,keyasint"`
	// Duration is the waves' time on the clock, without the gaps between them.
	Duration float32 `cbor:"3,keyasint"`
	Waves    float32 `cbor:"4,keyasint"`
	Attempts float32 `cbor:"5,keyasint"`

	// Seconds is what the attempts took, and Work what they would have taken a peer.
	Seconds float32 `cbor:"6,keyasint"`
	Work    float32 `cbor:"7,keyasint"`
	// Excused is the part of Seconds that an executor spent on itself.
	Excused float32 `cbor:"8,keyasint,omitzero"`

	// Variance is that of Seconds, going by how the stages' attempts vary.
	Variance float32 `cbor:"9,keyasint"`
	// PerFreedom sums each wave's variance over its degrees of freedom.
	PerFreedom float32 `cbor:"10,keyasint"`
	// Squares sums the square of each attempt's excess over a peer's time. Skew is
	// the variance of Seconds if the long attempts only had more data.
	Squares float32 `cbor:"11,keyasint"`
	Skew    float32 `cbor:"12,keyasint,omitzero"`

	Peers int32 `cbor:"13,keyasint"` // the most hosts that one wave was compared with

	// These are the parts of Seconds and Work in attempts that have not finished.
	UnfinishedSeconds float32 `cbor:"14,keyasint,omitzero"`
	UnfinishedWork    float32 `cbor:"15,keyasint,omitzero"`
	// These are their parts in stages that pull their input from other nodes.
	PulledSeconds float32 `cbor:"16,keyasint,omitzero"`
	PulledWork    float32 `cbor:"17,keyasint,omitzero"`
}

// Add adds another tally to t.
func (t *Tally) Add(other *Tally) {
	switch {
	case other.Attempts == 0:
		return
	case t.Attempts == 0:
		*t = *other
		return
	}
	t.Start, t.End, t.Peers = min(t.Start, other.Start), max(t.End, other.End), max(t.Peers, other.Peers)
	t.Duration = min(t.Duration+other.Duration, float32(t.End-t.Start))
	t.Waves += other.Waves
	t.Attempts += other.Attempts
	t.Seconds += other.Seconds
	t.Work += other.Work
	t.Excused += other.Excused
	t.Variance += other.Variance
	t.PerFreedom += other.PerFreedom
	t.Squares += other.Squares
	t.Skew += other.Skew
	t.UnfinishedSeconds += other.UnfinishedSeconds
	t.UnfinishedWork += other.UnfinishedWork
	t.PulledSeconds += other.PulledSeconds
	t.PulledWork += other.PulledWork
}

// Halve makes it count for half as much.
func (t *Tally) Halve() {
	for _, sum := range []*float32{
		&t.Duration, &t.Waves, &t.Attempts, &t.Seconds, &t.Work, &t.Excused,
		&t.Variance, &t.PerFreedom, &t.Squares, &t.Skew, &t.UnfinishedSeconds, &t.UnfinishedWork, &t.PulledSeconds, &t.PulledWork,
	} {
		*sum /= 2
	}
}

// Part returns its seconds and work in the stages that pull their input, or in the others.
func (t *Tally) Part(pulled bool) (seconds, work float64) {
	if pulled {
		return float64(t.PulledSeconds), float64(t.PulledWork)
	}
	return float64(t.Seconds - t.PulledSeconds), float64(t.Work - t.PulledWork)
}

// Finished returns the share of its work that is in finished attempts.
func (t *Tally) Finished() float64 { return max(1-float64(t.UnfinishedWork/t.Work), 0) }

// Slowdown returns its time over a peer's, with no excuses. An unfinished attempt
// gives only a lower bound, so it counts only if it raises that.
func (t *Tally) Slowdown() float64 {
	const rounding = 1e-3
	all := float64(t.Seconds / t.Work)
	if t.Finished() < rounding {
		return all
	}
	return max(all, float64((t.Seconds-t.UnfinishedSeconds)/(t.Work-t.UnfinishedWork)))
}

// Wave is a job's word on the attempts of one stage that ran side by side on a
// node. It replaces any earlier word with the same ID.
type Wave struct {
	ID    uint64
	Host  string
	Final bool
	// Like compares them with the node's own class, and Unlike with another.
	// Either is empty if there was nothing to compare with.
	Like, Unlike Tally
	// MapSeconds is a typical map of the job: the unit of a logical count.
	MapSeconds float64

	// The rest is for those who audit the verdict, which does not need it.
	Job, Stage                   string
	LikeAttempts, UnlikeAttempts []Timed
}

// Timed is an attempt beside a sound peer. Times are in seconds, and Start is since 1970.
type Timed struct {
	ID             string
	Start, Seconds float64
	// Usual is a sound peer's time for as much input, under as much load.
	Usual float64
	// Of its time beyond that, Collecting may be its executor's own garbage, and WarmUp that executor's start.
	Collecting, WarmUp float64
	Outcome            topics.Action // empty while it runs
	Beaten             bool          // another node has done its task instead
}

// Outcome is a job's word on an attempt's end that was its node's doing.
type Outcome struct {
	Host   string
	At     float64 // of a success or a failed fetch
	Failed bool
	// Fetch is set if it was another node's attempt, which could not fetch from this one.
	Fetch bool
	// Chance is how often the stage's attempts fail on other nodes, or to fetch from them.
	Chance float64
}

// Witness takes the evidence that jobs give.
type Witness interface {
	Wave(w *Wave)
	Outcome(o Outcome)
}
