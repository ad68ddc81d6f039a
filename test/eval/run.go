// Package eval scores Laggard's default rule, the paper's and their rivals on
// the same runs. docs/accuracy.md gives the method. None of it ships.
package eval

import (
	"iter"
	"math/bits"
	"time"

	"laggard/shippers/archive"
	"laggard/topics"
)

// Set is a source of runs.
type Set string

// The sets.
const (
	Lab       Set = "lab"
	Faults    Set = "faults" // simulated
	Traps     Set = "traps"  // simulated, with no fault
	FlowBench Set = "flowbench"
)

// run is one cluster's history, which is analysed alone.
type run struct {
	set      Set
	scenario string // the runs of a set that are alike
	name     string // finds this one again
	tuning   bool

	nodes     int    // simulated runs only
	benchmark string // lab runs only
	injected  string // the percentage of maps done at a lab run's fault

	events  iter.Seq2[topics.TaskEvent, error]
	samples iter.Seq2[topics.Sample, error]
	truth   func() truth
}

// truth is what really happened in a run.
type truth struct {
	faults       []fault
	healthyHours float64       // zero if not known
	taskLength   time.Duration // likewise
	// perHost counts a wrongly named host once, however often it is named.
	perHost bool
}

// fault is a spell in which it is right to name a host.
type fault struct {
	host        string
	from, until time.Time      // zero for the run's start and end
	causes      []topics.Cause // any of them is right; empty if none is known
	standing    standing
	about       string
}

// standing says whether a rule must find a fault.
type standing int

const (
	findable standing = iota
	mild
	unworked
)

// A fault must be found if it slows its node at least this much, or stops it,
// and the node had at least this many attempts under it. Naming the node of any
// other fault is neither right nor wrong.
const (
	leastSlowdown = 1.5
	leastAttempts = 2
)

func standingOf(slowdown float64, attempts int) standing {
	switch {
	case attempts < leastAttempts:
		return unworked
	case slowdown < leastSlowdown:
		return mild
	}
	return findable
}

// forTuning splits a list of recordings in half. Plain alternation would put all
// the runs of one benchmark on one side, if they were recorded in turn.
func forTuning(index int) bool { return bits.OnesCount(uint(index))%2 == 0 } //nolint:gosec // an index is not negative

// recorded reads a file afresh for each rule, as `laggard analyze` does.
func recorded(path string) iter.Seq2[topics.TaskEvent, error] {
	return func(yield func(topics.TaskEvent, error) bool) {
		a, err := archive.Open([]string{path}, archive.Options{Zone: time.UTC})
		if err != nil {
			yield(topics.TaskEvent{}, err)
			return
		}
		defer a.Close()
		a.Events()(yield)
	}
}
