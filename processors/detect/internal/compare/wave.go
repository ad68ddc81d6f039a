package compare

import (
	"math"

	"laggard/processors/detect/internal/track"
	"laggard/topics"
)

// shortest is the least time, in seconds, that says anything of a node.
const shortest = 0.1

// wave is the attempts of one stage that ran side by side on a node. They share
// its hiccups, their executor and often their data, so they are one observation.
type wave struct {
	Seq    uint64  `cbor:"1,keyasint"` // within its job
	Host   string  `cbor:"2,keyasint"`
	Start  float64 `cbor:"3,keyasint"`
	Versus string  `cbor:"4,keyasint,omitzero"` // the other class that its node is compared with
	// Attempts are dropped when its node has had the last word on them.
	Attempts []*track.Attempt `cbor:"5,keyasint,omitempty"`
	Ended    bool             `cbor:"6,keyasint,omitzero"`
	Told     bool             `cbor:"7,keyasint,omitzero"` // its node has had a word

	Typical typical `cbor:"8,keyasint,omitzero"` // once it has ended, or while it rests
	// Step is its part in its stage's steps. It is from Before, its node's last wave.
	Step   step `cbor:"9,keyasint,omitzero"`
	Before pace `cbor:"10,keyasint,omitzero"`
	// Due is zero, or the time until which it rests.
	Due float64 `cbor:"11,keyasint,omitzero"`

	ends    track.Ends `cbor:"-"`
	givenUp bool       `cbor:"-"` // in this round
	lane    *lane      `cbor:"-"`
	class   *class     `cbor:"-"`
	sofar   typical    `cbor:"-"` // stands for Typical until then
	round   uint64     `cbor:"-"` // in which sofar was worked out
}

// typical is a wave's median attempt.
type typical struct {
	Known bool `cbor:"1,keyasint,omitzero"`
	Exact bool `cbor:"2,keyasint,omitzero"`
	// These are logs, and the last is zero if it is not known.
	Time        float32 `cbor:"3,keyasint,omitzero"`
	Concurrency float32 `cbor:"4,keyasint,omitzero"`
	Slots       float32 `cbor:"5,keyasint,omitzero"`
	Input       float32 `cbor:"6,keyasint,omitzero"`
	// These are as in an attempt.
	Waited  float32 `cbor:"7,keyasint,omitzero"`
	StartUp float32 `cbor:"8,keyasint,omitzero"`
	CPU     float32 `cbor:"9,keyasint,omitzero"`
	GC      float32 `cbor:"10,keyasint,omitzero"`
	Cold    bool    `cbor:"11,keyasint,omitzero"`
	// Beaten is set if another node did that very task much sooner, so that it is no example.
	Beaten bool `cbor:"12,keyasint,omitzero"`
}

// takes reports whether an attempt that begins now is still side by side with
// the first. Short tasks are taken a window at a time.
func (w *wave) takes(now float64) bool {
	return !w.Ended && (now-w.Start < topics.Window.Seconds() || w.ends.All == 0)
}

func ended(a *track.Attempt) bool { return a.Status != track.Running }

// survey returns its longest attempt's time, and when its last one ended or was last known to run.
func (w *wave) survey() (longest, end float64) {
	end = w.Start
	for _, a := range w.Attempts {
		seconds := a.Seconds()
		longest, end = max(longest, seconds), max(end, a.Since+seconds)
	}
	return longest, end
}

// typicalOf returns a wave's median attempt, as far as is known in this round.
func (c *Comparer) typicalOf(w *wave) *typical {
	if w.Ended || c.now < w.Due {
		return &w.Typical
	}
	if w.round != c.round {
		w.sofar, w.round = c.median(w.Attempts), c.round
	}
	return &w.sofar
}

func (c *Comparer) median(attempts []*track.Attempt) typical {
	c.attempts = c.attempts[:0]
	for i, a := range attempts {
		if a.Status != track.Void {
			c.attempts = append(c.attempts, timing{float32(a.Seconds()), a.Status == track.Done, uint32(i)})
		}
	}
	if len(c.attempts) == 0 {
		return typical{}
	}
	low, high := newCurve(c.attempts).quantile(0.5)
	a, b := attempts[low.index], attempts[high.index]
	t := typical{
		Known: true, Exact: high.exact, Cold: a.Cold && b.Cold, Beaten: b.Beaten > 0 && math.Log(float64(b.Took/b.Beaten)) > 2*c.Notable,
		Time:        logMean(max(a.Seconds(), shortest), max(b.Seconds(), shortest)),
		Concurrency: logMean(a.Concurrency(), b.Concurrency()),
		Slots:       float32(math.Log(float64(max(a.Slots, b.Slots, 1)))),
		Waited:      (a.Waited + b.Waited) / 2, StartUp: (a.StartUp + b.StartUp) / 2, CPU: (a.CPU + b.CPU) / 2, GC: (a.GC + b.GC) / 2,
	}
	if a.Input > 0 && b.Input > 0 {
		t.Input = logMean(float64(a.Input), float64(b.Input))
	}
	return t
}

func logMean(a, b float64) float32 { return float32(math.Log(a*b) / 2) }
