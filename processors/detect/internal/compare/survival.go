package compare

import "slices"

// timing is how long something takes, or at least takes.
type timing struct {
	time  float32
	exact bool
	index uint32 // says whose it is
}

// curve is a set of timings, sorted.
type curve []timing

// before puts an exact timing ahead of an equal one that is not.
func (a timing) before(b timing) bool {
	if a.time != b.time {
		return a.time < b.time
	}
	if a.exact != b.exact {
		return a.exact
	}
	return a.index < b.index
}

func newCurve(timings []timing) curve {
	const few = 48 // as nearly all are, and a call for each comparison would take most of the time
	if len(timings) > few {
		slices.SortFunc(timings, func(a, b timing) int {
			if a.before(b) {
				return -1
			}
			return 1
		})
		return timings
	}
	for i, t := range timings {
		for ; i > 0 && t.before(timings[i-1]); i-- {
			timings[i] = timings[i-1]
		}
		timings[i] = t
	}
	return timings
}

// quantile is the Kaplan-Meier estimate of the time by which a share q finish,
// as the two timings that it lies between. Finished ones alone would give too
// short a time, since the quick finish first. Where too few have finished, the
// longest timing stands in, and is inexact.
func (c curve) quantile(q float64) (low, high timing) {
	const rounding = 1e-9
	unfinished, found := 1.0, false
	for i, t := range c {
		if !t.exact {
			continue
		}
		unfinished *= 1 - 1/float64(len(c)-i)
		if !found && 1-unfinished > q-rounding {
			low, found = t, true
		}
		if 1-unfinished > q+rounding {
			return low, t
		}
	}
	high = c[len(c)-1]
	if high.exact = false; !found {
		low = high
	}
	return low, high
}
