package judge

import (
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"laggard/processors/detect/internal/model"
)

const (
	// leastFailures is the fewest that can convict a node.
	leastFailures = 3
	keptFailures  = 32
	// A failure is forgotten after so many successes.
	forgiven = 500
)

// Failures is a node's latest failed attempts.
type Failures struct {
	Latest    []Failure `cbor:"1,keyasint,omitempty"` // oldest first
	Successes int       `cbor:"2,keyasint,omitzero"`  // since the last
	Failing   bool      `cbor:"3,keyasint,omitzero"`
	Dirty     bool      `cbor:"4,keyasint,omitzero"` // there is a failure that is not tested yet
}

// Failure is one attempt that failed by its node's doing.
type Failure struct {
	Chance float64 `cbor:"1,keyasint"`          // that a peer's would have
	After  int     `cbor:"2,keyasint,omitzero"` // successes since the one before
}

// Outcome takes a job's word on an attempt's end.
func (f *Failures) Outcome(o model.Outcome) {
	if !o.Failed {
		f.Successes++
		return
	}
	f.Latest = append(slices.Delete(f.Latest, 0, max(len(f.Latest)-keptFailures+1, 0)), Failure{o.Chance, f.Successes})
	f.Successes, f.Dirty = 0, true
}

// inARow reports whether its last two outcomes were failures.
func (f *Failures) inARow() bool {
	return f.Successes == 0 && len(f.Latest) > 1 && f.Latest[len(f.Latest)-1].After == 0
}

// testFailures tests each run of a node's latest outcomes against the chance that
// its peers fail as often.
func (j *Judge) testFailures(f *Failures) {
	if len(f.Latest) == 0 && !f.Failing {
		return
	}
	if f.Dirty && !f.Failing {
		j.convictFailures(f)
	}
	f.Dirty = false
	// A node that fails one attempt in twelve needs a longer clean run than one that fails all.
	attempts := len(f.Latest)
	for _, failure := range f.Latest[min(1, len(f.Latest)):] {
		attempts += failure.After
	}
	usualGap := float64(max(attempts, 1)) / float64(max(len(f.Latest)-1, 1))
	if f.Successes > forgiven || (f.Failing && float64(f.Successes) >= 2*j.model.Recovery*usualGap) {
		*f = Failures{}
	}
}

func (j *Judge) convictFailures(f *Failures) {
	var failures, chances float64
	attempts := float64(f.Successes)
	for i, failure := range slices.Backward(f.Latest) {
		failures, attempts, chances = failures+1, attempts+1, chances+failure.Chance
		if p := chances / failures; failures >= leastFailures && p < 1 && (distuv.Binomial{N: attempts, P: p}).Survival(failures-1) < j.alpha(0) {
			f.Failing, f.Latest = true, f.Latest[i:]
			return
		}
		attempts += float64(failure.After)
	}
}
