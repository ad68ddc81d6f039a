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

func newCurve(timings []timing) curve {
	slices.SortFunc(timings, func(a, b timing) int {
		switch {
		case a.time < b.time || (a.time == b.time && a.exact && !b.exact):
			return -1
		case a.time > b.time || a.exact != b.exact:
			return 1
		default:
			return int(a.index) - int(b.index)
		}
	})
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
