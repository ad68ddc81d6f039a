package detect

import (
	"math"
	"slices"
)

// timing is how long a peer's attempt takes, or at least takes. It is a float's
// bits, with the last one set if it is inexact, because integers sort quickest.
type timing uint64

func timingOf(seconds float64, exact bool) timing {
	t := timing(math.Float64bits(max(seconds, 0))) &^ 1
	if !exact {
		t++
	}
	return t
}

func (t timing) seconds() float64 { return math.Float64frombits(uint64(t &^ 1)) }
func (t timing) exact() bool      { return t&1 == 0 }

// curve is a set of timings, sorted.
type curve []timing

func newCurve(timings []timing) curve {
	slices.Sort(timings)
	return timings
}

// doubt takes the n quickest exact timings for inexact.
func (c curve) doubt(n int) curve {
	for i := 0; i < len(c) && n > 0; i++ {
		if c[i].exact() {
			c[i], n = timingOf(c[i].seconds(), false), n-1
		}
	}
	return c
}

// quantile is the Kaplan-Meier estimate of the time by which a share q of the
// attempts finish. Finished ones alone would give too short a time, since the
// quick finish first. If too few have, it returns the most that is known, and false.
func (c curve) quantile(q float64) (float64, bool) {
	unfinished := 1.0
	for i, t := range c {
		if t.exact() {
			unfinished *= 1 - 1/float64(len(c)-i)
			if 1-unfinished > q+1e-9 {
				return t.seconds(), true
			}
		}
	}
	if len(c) == 0 {
		return 0, false
	}
	return c[len(c)-1].seconds(), false
}

// spread estimates the standard deviation of log time.
func (c curve) spread(typical float64) float64 {
	low, _ := c.quantile(0.16)
	high, _ := c.quantile(0.84)
	return max(math.Log(high/typical), math.Log(high/low)/2)
}

// beyond counts the attempts that took longer than limit, and all those that
// ran long enough to tell.
func (c curve) beyond(limit float64) (longer, told float64) {
	for _, t := range c {
		if t.seconds() > limit {
			longer++
		}
		if t.seconds() > limit || t.exact() {
			told++
		}
	}
	return longer, told
}
