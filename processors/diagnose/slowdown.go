package diagnose

import (
	"cmp"
	"slices"
	"time"

	"laggard/topics"
)

// slowdown is how slow a node is while its fault lasts: the upper quartile of its
// verdicts' estimates. The first are often lower bounds and the last are diluted
// by the recovery, so the mean would be too low, and the maximum is noise.
type slowdown struct {
	Factor    float64
	Estimates []estimate // the latest, oldest first
	Changed   time.Time  // when the newest came
}

type estimate struct{ Factor, Weight float64 }

// add takes a slow verdict, and returns the factor. One that repeats the last adds nothing.
func (s *slowdown) add(v *topics.Verdict) float64 {
	next, n := estimate{v.Slowdown, 1}, len(s.Estimates)
	if v.Slowdown <= 1 || s.Factor > 0 && v.Score <= v.Threshold || n > 0 && v.Slowdown == s.Estimates[n-1].Factor {
		return s.Factor
	}
	if n > 0 && v.Slowdown > s.Estimates[n-1].Factor && v.Time.Sub(s.Changed) <= stillRunning {
		n--
		next.Weight += s.Estimates[n].Weight // it was a lower bound
	}
	s.Estimates, s.Changed = append(slices.Delete(s.Estimates[:n], 0, max(n+1-keptEstimates, 0)), next), v.Time
	s.Factor = upperQuartile(s.Estimates)
	return s.Factor
}

func upperQuartile(estimates []estimate) float64 {
	var rest float64
	for _, e := range estimates {
		rest += e.Weight / 4
	}
	highestFirst := slices.SortedFunc(slices.Values(estimates), func(a, b estimate) int { return cmp.Compare(b.Factor, a.Factor) })
	for _, e := range highestFirst {
		if rest -= e.Weight; rest < 0 {
			return e.Factor
		}
	}
	return 0
}

// eased reports whether a verdict shows the node to be recovering, or in a good spell.
func (s *slowdown) eased(v *topics.Verdict) bool {
	return v.Score <= v.Threshold || v.Slowdown*recovering <= s.Factor
}

func differs(a, b float64) bool { return max(a, b) > min(a, b)*notableChange }
