// Package judge tests a node's logical count against what its peers would have
// done in the same time. It knows only what jobs have told the node.
package judge

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"laggard/processors/detect/internal/model"
)

// A node's strain is the number of hiccups' lengths, after the first, for which its samples have
// stood out, up to the most. It is calm if there are samples and they do not stand out.
const calm, mostStrain = -1, 3

// Judge tests the nodes of one cluster.
type Judge struct {
	model *model.Model
	least float64 // the log of the least slowdown that is a fault
	nodes float64

	quantiles map[[2]int32]float64
	older     []model.Tally
}

// New returns a judge that calls no node slow for less than minSlowdown.
func New(m *model.Model, minSlowdown float64) *Judge {
	return &Judge{model: m, least: math.Log(minSlowdown), nodes: 1, quantiles: map[[2]int32]float64{}}
}

// Notable returns the log of a slowdown under which a node keeps up.
func (j *Judge) Notable() float64 { return j.least / 2 }

// Resize sets the number of nodes, so that a big cluster raises no more false
// alarms than a small one.
func (j *Judge) Resize(nodes int) { j.nodes = float64(max(nodes, 1)) }

// alpha is the share of the cluster's false alarms that falls to one node in so many seconds.
func (j *Judge) alpha(seconds float64) float64 {
	const hour = 3600
	return j.model.FalseAlarms * min(max(seconds, j.model.HiccupSeconds), hour) / hour / j.nodes
}

// threshold returns the score that chance passes with probability alpha. Student's
// quantiles are costly, so they are kept, by steps of √2 in both arguments.
func (j *Judge) threshold(alpha, freedom float64) float64 {
	const asNormal = 1024
	key := [2]int32{nearestStep(min(alpha, 0.25)), nearestStep(min(max(freedom, 1), asNormal))}
	t, ok := j.quantiles[key]
	if !ok {
		t = -distuv.StudentsT{Sigma: 1, Nu: math.Exp2(float64(key[1]) / 2)}.Quantile(math.Exp2(float64(key[0]) / 2))
		j.quantiles[key] = t
	}
	return t
}

// nearestStep is round(2 log₂ x), without the logarithm.
func nearestStep(x float64) int32 {
	_, exponent := math.Frexp(x * x * math.Sqrt2)
	return int32(exponent - 1)
}

// estimate is how far behind its peers some waves put a node.
type estimate struct {
	work, seconds float64
	behind        float64 // log(seconds/work)
	// These are what its variance is made of.
	spread, skew, hiccup, perFreedom float64
	// long is the number of equally long attempts that its excess amounts to.
	long float64
	// slowdown is the log of [model.Tally.Slowdown].
	slowdown float64
}

func (j *Judge) estimate(t *model.Tally, strain int) estimate {
	m, e := j.model, estimate{work: float64(t.Work), seconds: float64(t.Seconds)}
	var excused float64
	if strain < 1 { // otherwise the node may be why its executor struggles
		excused = float64(t.Excused)
	}
	e.seconds -= excused
	e.behind, e.slowdown = math.Log(e.seconds/e.work), math.Log(t.Slowdown())
	e.spread, e.perFreedom = float64(t.Variance)/square(e.seconds), float64(t.PerFreedom)/square(e.seconds)
	e.spread += square(m.FirstSpread * excused / e.seconds) // an excuse is only a guess
	e.hiccup = square(m.Hiccup) * m.HiccupSeconds / (m.HiccupSeconds + float64(t.Duration))
	if excess := e.seconds - e.work; excess > 0 {
		e.skew = square(e.behind) * float64(t.Skew) / square(excess)
		e.long = square(excess) / float64(t.Squares)
	}
	return e
}

// run is the test of a node's waves from one of them to the latest.
type run struct {
	estimate
	tally            model.Tally
	score, threshold float64
}

// runs tests each run of a series, shortest first. A gross fault shows in a short
// one, and a mild fault in a long one. Against unlike hardware, what counts is the
// change from the ratio before the run.
func (j *Judge) runs(s *series, unlike, slow bool, strain int) iter.Seq[*run] {
	return func(yield func(*run) bool) {
		if unlike {
			j.older = append(j.older[:0], s.Standing)
			for i := range s.Bins {
				if j.older = append(j.older, j.older[i]); !slow {
					j.older[i+1].Add(&s.Bins[i].Tally)
				}
			}
		}
		var r run
		odds := math.Pow(j.model.StrainOdds, float64(strain))
		for i := range slices.Backward(s.Bins) {
			r.tally.Add(&s.Bins[i].Tally)
			r.estimate = j.estimate(&r.tally, strain)
			standing := square(j.model.Standing)
			if unlike {
				if j.older[i].Attempts == 0 {
					return
				}
				before := j.estimate(&j.older[i], 0)
				r.rebase(&before)
				standing = square(j.model.ClassStanding) + max(before.hiccup+before.skew-before.spread, 0)
			}
			// The stages' spread has their skew and their nodes' hiccups in it, as far as they have shown.
			variance := max(r.spread, r.skew+r.hiccup) + standing
			// Satterthwaite's degrees of freedom: only the spread was measured.
			r.score, r.threshold = r.behind/math.Sqrt(variance), j.threshold(odds*j.alpha(float64(r.tally.Duration)), square(variance)/(r.spread*r.perFreedom))
			if !yield(&r) {
				return
			}
		}
	}
}

// rebase makes an estimate relative to the node's standing ratio.
func (e *estimate) rebase(standing *estimate) {
	e.work *= math.Exp(standing.behind)
	e.behind -= standing.behind
	e.slowdown -= standing.behind
	e.spread += standing.spread
	e.perFreedom += standing.perFreedom
}

// convicts reports whether a run shows a fault. One long attempt never does,
// whatever speaks for it: it may have read from another node's bad disk.
func (j *Judge) convicts(r *run) bool {
	return r.score > r.threshold && r.behind >= j.least && r.long > 1.5
}

// accuses reports whether a run is evidence against its node.
func (j *Judge) accuses(r *run) bool {
	return r.score > min(r.threshold, j.model.Suspicion) && r.behind >= j.least*3/4
}

// clears reports whether a run rules out a slowdown well past the least that is a fault.
// An excuse or an unfinished attempt rules out nothing.
func (j *Judge) clears(r *run) bool {
	return r.slowdown+2*math.Sqrt(r.spread/r.tally.Finished()) < j.least*4/3
}

func square(x float64) float64 { return x * x }
