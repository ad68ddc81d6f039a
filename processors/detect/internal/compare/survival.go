package compare

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// timing is how long something takes, or at least takes.
type timing struct {
	time  float32
	exact bool
	index uint32 // says whose it is
}

// curve is a set of timings, sorted.
type curve []timing

// order is a number that sorts as the timings do: by time, and of equal ones the exact first. Its low 31 bits are zero.
func (t timing) order() uint64 {
	time := math.Float32bits(t.time)
	time ^= uint32(int32(time)>>31) | 1<<31 // a log may be negative
	if t.exact {
		return uint64(time) << 32
	}
	return uint64(time)<<32 | 1<<31
}

// newCurve sorts, in place, timings that come in the order of their indices.
func newCurve(timings []timing) curve {
	const few = 40
	if len(timings) > few {
		slices.SortFunc(timings, func(a, b timing) int { return cmp.Compare(a.order()|uint64(a.index), b.order()|uint64(b.index)) })
		return timings
	}
	// Nearly all are few. Counting what goes before each has no branch to mispredict, and is quicker than a sort.
	var given [few]timing
	var room [few]uint64
	keys := room[:len(timings)]
	for i, t := range timings {
		given[i], keys[i] = t, t.order()|uint64(i)
	}
	for i, key := range keys {
		var rank uint64
		for _, other := range keys {
			_, before := bits.Sub64(other, key, 0)
			rank += before
		}
		timings[rank] = given[i]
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
