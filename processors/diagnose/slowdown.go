package diagnose

import (
	"math"

	"laggard/topics"
)

// slowdown is how slow a node is while its fault lasts: the geometric mean of
// its verdicts' estimates. The first of those may be lower bounds or rest on one
// wave, so the mean starts afresh at a higher one, or a surer lower one. The
// last are diluted by the recovery, and are left out.
type slowdown struct {
	Factor   float64
	Verdicts int     // in the mean
	Score    float64 // the highest so far
}

// add takes a slow verdict, and returns the factor.
func (s *slowdown) add(v *topics.Verdict) float64 {
	switch {
	case v.Slowdown <= 1 || s.Factor > 0 && v.Score <= v.Threshold:
	case s.Factor == 0, v.Slowdown > s.Factor*notableChange, v.Score > s.Score && v.Slowdown*notableChange < s.Factor:
		*s = slowdown{v.Slowdown, 1, v.Score}
	case !s.eased(v):
		s.Verdicts++
		s.Factor *= math.Pow(v.Slowdown/s.Factor, 1/float64(s.Verdicts))
		s.Score = max(s.Score, v.Score)
	}
	return s.Factor
}

// eased reports whether a verdict shows the node to be recovering, or in a good spell.
func (s *slowdown) eased(v *topics.Verdict) bool {
	return v.Score <= v.Threshold || v.Slowdown*recovering <= s.Factor
}

// lifted reports whether most of the fault is gone, so that the samples need no longer show it.
func (s *slowdown) lifted(v *topics.Verdict) bool {
	return v.Score <= v.Threshold || v.Slowdown*v.Slowdown <= s.Factor
}

func differs(a, b float64) bool { return max(a, b) > min(a, b)*notableChange }
