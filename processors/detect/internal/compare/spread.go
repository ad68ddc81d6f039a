package compare

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"laggard/processors/detect/internal/model"
	"laggard/processors/detect/internal/track"
)

// Rises are counted in rungs of this height, in log time: from 1.25x to 7x.
const rungs, rung = 9, 0.22

// pace is how long a wave's attempts took, as logs.
type pace struct {
	Seq    uint64  `cbor:"1,keyasint,omitzero"` // of the wave; zero if there is none
	Mean   float32 `cbor:"2,keyasint,omitzero"`
	Median float32 `cbor:"3,keyasint,omitzero"`
	// These are what its times are for.
	Concurrency float32 `cbor:"4,keyasint,omitzero"`
	Input       float32 `cbor:"5,keyasint,omitzero"`

	Stretch stretch `cbor:"6,keyasint,omitzero"` // that it ended in
}

// step is how a wave differs from the last on the same node. A slow node slows
// both, so steps show how a stage varies even when most of its nodes are slow.
type step struct {
	Attempts float32 `cbor:"1,keyasint,omitzero"` // zero if there is no step
	Gap      float32 `cbor:"2,keyasint,omitzero"` // between their means, as the error of one of them
	Rise     float32 `cbor:"3,keyasint,omitzero"` // of its mean over the last one's median
}

// stepOf returns the step to the items of a wave. A node's first wave goes by the
// differences within it, or else by its peers.
func (c *Comparer) stepOf(w *wave, r *reference, v *spread) (step, pace) {
	if len(c.items) == 0 {
		return step{}, pace{}
	}
	now, within := c.pace(w, r.time+v.mean)
	s, before, behind := step{Attempts: float32(len(c.items))}, &w.Before, now.Median-float32(r.time)
	switch {
	case before.Seq != 0:
		explained := c.explained(&now, before)
		s.Gap, s.Rise = abs(now.Mean-before.Mean-explained)/math.Sqrt2, now.Mean-before.Median-explained
	case len(w.Attempts) == 1:
		s.Gap, s.Rise = abs(behind), behind
	case len(c.items) > 1:
		s.Gap, s.Rise = within/float32(math.Sqrt(c.unrelated())), now.Mean-now.Median
	default:
		s = step{}
	}
	return s, now
}

// pace returns the times of a wave's items, given that of the reference, and the mean gap among them.
func (c *Comparer) pace(w *wave, reference float64) (p pace, within float32) {
	var seconds, work float64
	c.attempts = c.attempts[:0]
	for i := range c.items {
		it := &c.items[i]
		seconds, work = seconds+it.seconds-it.excused, work+it.work
		c.attempts = append(c.attempts, timing{time: float32(math.Log((it.seconds-it.excused)/it.work) + reference), exact: true})
	}
	low, high := newCurve(c.attempts).quantile(0.5)
	own := c.typicalOf(w)
	_, last := c.stretches(stretch{}) // it reaches only into the next wave, or no number of them would convict
	p = pace{w.Seq, float32(math.Log(seconds/work) + reference), (low.time + high.time) / 2, own.Concurrency, own.Input, last}
	for _, t := range c.attempts {
		within += abs(t.time-p.Median) / float32(max(len(c.attempts)-1, 1))
	}
	return p, within
}

// unrelated counts the items, taking a run of neighbouring tasks as one.
func (c *Comparer) unrelated() (n float64) {
	for i := range c.items {
		if i == 0 || !track.Beside(c.items[i].Index, c.items[i-1].Index) {
			n++
		}
	}
	return n
}

// explained returns the part of the change between two waves that their concurrency and input can account for.
func (c *Comparer) explained(now, before *pace) float32 {
	higher, larger := float64(now.Concurrency-before.Concurrency), float32(0)
	if now.Input > 0 && before.Input > 0 {
		larger = now.Input - before.Input
	}
	least, most := float32(-c.slopes.scale(-higher))+min(larger, 0), float32(c.slopes.scale(higher))+max(larger, 0)
	return min(max(now.Median-before.Median, least), most)
}

func abs(x float32) float32 { return max(x, -x) }

// steps sums the steps of one node in a stage, or of all.
type steps struct {
	Waves    float64      `cbor:"1,keyasint,omitzero"`
	Attempts float64      `cbor:"2,keyasint,omitzero"`
	Gaps     float64      `cbor:"3,keyasint,omitzero"`
	Ratios   float64      `cbor:"4,keyasint,omitzero"` // e to the rise
	Rises    [rungs]int32 `cbor:"5,keyasint,omitzero"` // how many are past each rung
}

// add enters a step, or with a sign of -1 takes it back.
func (t *steps) add(s step, sign int32) {
	if s.Attempts == 0 {
		return
	}
	times := float64(sign)
	t.Waves += times
	t.Attempts += times * float64(s.Attempts)
	t.Gaps += times * float64(s.Gap)
	t.Ratios += times * math.Exp(float64(s.Rise))
	for i := range min(int(s.Rise/rung), rungs) {
		t.Rises[i] += sign
	}
}

// spread is how a stage's waves vary on the nodes but one, whose fault would excuse itself.
type spread struct {
	all, own *steps
	waves    float64
	sd       float64 // of a wave's log time
	attempts float64 // in such a wave
	mean     float64 // log of the mean time over the median
}

func (s *stage) spreadFor(m *model.Model, l *lane) spread {
	v := spread{all: &s.Steps, own: &l.Steps, waves: s.Steps.Waves - l.Steps.Waves, sd: m.Luck, attempts: 1}
	if v.waves > 0 {
		// The mean gap gives a normal sd, and a few long waves move it little.
		v.sd = max((s.Steps.Gaps-l.Steps.Gaps)/v.waves*math.Sqrt(math.Pi/2), m.Luck)
		v.attempts = (s.Steps.Attempts - l.Steps.Attempts) / v.waves
		// The last wave's own noise raises the ratios too.
		v.mean = max(math.Log((s.Steps.Ratios-l.Steps.Ratios)/v.waves)-v.sd*v.sd/2, 0)
	}
	// Stages' spreads differ by factors, so the first guess is blended in as a factor.
	v.sd *= math.Pow(max(m.FirstSpread/v.sd, 1), m.SpreadWaves/(m.SpreadWaves+v.waves))
	return v
}

// surprise returns the normal score of a wave so far behind, going by how many on
// other nodes have been. It is infinite if none has.
func (v *spread) surprise(behind float64) float64 {
	i := min(int(behind/rung), rungs) - 1
	if i < 0 {
		return math.Inf(1)
	}
	// It is taken to be in the middle of those.
	return -distuv.UnitNormal.Quantile(float64(v.all.Rises[i]-v.own.Rises[i]) / (2*v.waves + 1))
}

// restep renews a wave's part in its stage's steps, from its items. It returns
// how far behind its node was in both this wave and the last, as a log.
func (c *Comparer) restep(s *stage, w *wave, r *reference, v *spread) (behind float64) {
	l := w.lane
	next, now := c.stepOf(w, r, v)
	if w.Ended && w.Typical.Exact && now.Seq >= max(l.Pace.Seq, 1) {
		l.Pace = now
	}
	for _, t := range []*steps{&s.Steps, &l.Steps} {
		t.add(w.Step, -1)
		t.add(next, +1)
	}
	w.Step = next
	if w.Before.Seq != 0 {
		now.Median = min(now.Median, w.Before.Median+c.explained(&now, &w.Before))
	}
	return float64(now.Median) - r.time - v.mean
}
