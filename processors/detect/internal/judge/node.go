package judge

import (
	"math"

	"laggard/processors/detect/internal/model"
)

// Node is the evidence on a worker, and what has been made of it. Its zero value
// is ready for use.
type Node struct {
	Like       series  `cbor:"1,keyasint"`
	Unlike     series  `cbor:"2,keyasint"`
	MapSeconds float64 `cbor:"3,keyasint,omitzero"` // of its latest job
	Dirty      bool    `cbor:"4,keyasint,omitzero"` // it has evidence that is not tested yet

	// Figures are of the run in which it looks worst; while it is slow, of the last to convict it.
	Figures Figures `cbor:"5,keyasint,omitzero"`
	Accused bool    `cbor:"6,keyasint,omitzero"`
	// Cleared is the span of the shortest run that shows it to keep up, or zero.
	ClearedFrom float64 `cbor:"7,keyasint,omitzero"`
	Cleared     float64 `cbor:"8,keyasint,omitzero"`
	// Strained is when its samples began to stand out, or zero if they do not.
	Strained float64 `cbor:"9,keyasint,omitzero"`

	Spell    Spell    `cbor:"10,keyasint,omitzero"`
	Failures Failures `cbor:"11,keyasint"`
	Lost     bool     `cbor:"12,keyasint,omitzero"`
	// Serving is the fetches from it that have failed, the last of them at Unserved.
	Serving  Failures `cbor:"13,keyasint"`
	Unserved float64  `cbor:"14,keyasint,omitzero"`

	Sampled bool `cbor:"-"` // its samples are fresh
}

// Figures are what a test went by.
type Figures struct {
	Count     float64 `cbor:"1,keyasint,omitzero"`
	Slowdown  float64 `cbor:"2,keyasint,omitzero"`
	Score     float64 `cbor:"3,keyasint,omitzero"`
	Threshold float64 `cbor:"4,keyasint,omitzero"`
	Peers     int     `cbor:"5,keyasint,omitzero"`
	Expected  float64 `cbor:"6,keyasint,omitzero"`
}

// Wave takes a job's word on one of its waves.
func (n *Node) Wave(w *model.Wave) {
	n.Like.put(w.ID, &w.Like, w.Final)
	n.Unlike.put(w.ID, &w.Unlike, w.Final)
	n.MapSeconds, n.Dirty = w.MapSeconds, true
}

// Outcome takes a job's word on an attempt's end. No log tells of a fetch that went well,
// and a node's own attempts do not need it to serve. So they speak for that only after a quiet spell.
func (n *Node) Outcome(m *model.Model, o model.Outcome) {
	if o.Fetch {
		n.Serving.Outcome(o)
		n.Unserved = max(n.Unserved, o.At)
		return
	}
	if n.Failures.Outcome(o); !o.Failed && len(n.Serving.Latest) > 0 && o.At-n.Unserved > m.Relapse/4 {
		n.Serving.Outcome(o)
	}
}

// Strain notes whether its samples stand out.
func (n *Node) Strain(strained bool, now float64) {
	if strained == (n.Strained > 0) {
		return
	}
	if n.Strained, n.Dirty = 0, true; strained {
		n.Strained = now
	}
}

// Standing returns its usual ratio to the other class, and whether that class is the one to
// measure it by: it is if its fault shows most there, or it is alone and the ratio is known.
func (n *Node) Standing(alone bool) (ratio float64, ok bool) {
	ratio, known := 1, n.Unlike.Standing.Attempts > 0
	if known {
		ratio = n.Unlike.Standing.Slowdown()
	}
	return ratio, (n.Spell.Slow && n.Spell.Unlike) || (alone && known)
}

// Reclass forgets its standing ratio, when the class that it is against changes.
func (n *Node) Reclass() { n.Unlike = series{} }

// Disregard drops the waves that began before a time.
func (n *Node) Disregard(before float64) {
	n.Like.cut(before, false)
	n.Unlike.cut(before, false)
}

// Test brings a node's state up to its evidence. Without new evidence nothing is
// tested again, so idle time neither convicts a node nor clears it.
func (j *Judge) Test(n *Node, now float64) {
	j.testFailures(&n.Failures)
	j.testFailures(&n.Serving)
	if !n.Dirty {
		return
	}
	n.Dirty = false
	if n.Spell.Slow {
		j.testRecovery(n, now)
	}
	found := j.search(n)
	switch {
	case found.convicted && n.Spell.Slow && found.easing: // sound waves would only dilute what is known of its fault
	case found.convicted:
		n.Figures = n.figures(&found.worst)
		n.Figures.Slowdown = max(n.Figures.Slowdown, math.Exp(found.slowdown))
		n.convict(j.model, &found.worst, found.unlike, now)
	case found.worst.tally.Attempts > 0 && !n.Spell.Held(now):
		n.Figures = n.figures(&found.worst)
	}
	if found.worst.tally.Attempts > 0 {
		n.Accused, n.ClearedFrom, n.Cleared = found.accused, found.cleared.Start, found.cleared.End
	} else {
		n.Accused = false
	}
	n.Like.compact(false)
	n.Unlike.compact(!n.Spell.Slow)
}

// finding is what all of a node's runs come to.
type finding struct {
	worst              run
	unlike             bool // the series that it is of
	convicted, accused bool
	easing             bool // its latest wave keeps up
	cleared            model.Tally
	// slowdown is that of the run that is most surely far behind, as a log. The
	// worst run is often longer, with waves from before the fault.
	slowdown float64
}

func (j *Judge) search(n *Node) (f finding) {
	rank, surest := math.Inf(-1), math.Inf(-1)
	for _, s := range []*series{&n.Like, &n.Unlike} {
		unlike, latest := s == &n.Unlike, true
		for r := range j.runs(s, unlike, n.Spell.Slow, j.strain(n, s)) {
			convicts, accuses := j.convicts(r), j.accuses(r)
			if latest && unlike == n.Spell.Unlike {
				f.easing, latest = r.slowdown < j.Notable(), false
			}
			worse := r.score-r.threshold > rank
			if (convicts && !f.convicted) || (convicts == f.convicted && ((accuses && !f.accused) || (accuses == f.accused && worse))) {
				f.worst, f.unlike, f.convicted, f.accused, rank = *r, unlike, convicts, accuses, r.score-r.threshold
			}
			if sure := r.slowdown - 2*math.Sqrt(r.spread+r.hiccup); sure > surest && r.long > 0 {
				f.slowdown, surest = r.slowdown, sure
			}
			if f.cleared.Attempts == 0 && j.clears(r) {
				f.cleared = r.tally
			}
		}
	}
	return f
}

// strain counts only as far as its waves have come since its samples began to stand out.
func (j *Judge) strain(n *Node, s *series) int {
	if n.Sampled && n.Strained == 0 {
		return calm
	}
	var lasted float64
	for i := 0; i < len(s.Bins) && n.Strained > 0; i++ {
		lasted = max(lasted, s.Bins[i].Tally.End-n.Strained)
	}
	return min(int(max(lasted/j.model.HiccupSeconds-1, 0)), mostStrain)
}

func (n *Node) figures(r *run) Figures {
	return Figures{
		Count: r.work / n.MapSeconds, Expected: r.seconds / n.MapSeconds, Slowdown: r.seconds / r.work,
		Score: r.score, Threshold: r.threshold, Peers: int(r.tally.Peers),
	}
}
