package diagnose

import (
	"cmp"
	"slices"

	"laggard/topics"
)

// finding is a resource that stands out on a node.
type finding struct {
	cause   topics.Cause
	score   float64
	words   string
	process string // the name of the one in words
}

// strength levels off, so that a signal's weight tells more than its size.
func strength(weight, gap float64) float64 { return weight * gap / (gap + 1) }

// rank lists the resources on which the node stands apart, furthest first.
func (c *comparison) rank() []finding {
	var findings []finding
	of := func(cause topics.Cause) *finding {
		if i := slices.IndexFunc(findings, func(f finding) bool { return f.cause == cause }); i >= 0 {
			return &findings[i]
		}
		findings = append(findings, finding{cause: cause})
		return &findings[len(findings)-1]
	}
	for sig := range signalCount {
		if !c.values[sig].Known {
			continue
		}
		if m, d := meanings[sig], c.departure(sig); d.gap >= 1 {
			f := of(m.cause)
			if score := strength(m.weight, d.gap); score > f.score {
				f.score, f.words = score, describe(sig, &c.profile, d.whose, d.reference)
			}
		}
	}
	for i, r := range resources {
		f, p := of(r.cause), c.culprit(i)
		f.words, f.process = joinClauses(f.words, p.words), p.name
		if p.outsider {
			f.score = max(f.score, strength(r.weight, p.gap))
		}
	}
	findings = slices.DeleteFunc(findings, func(f finding) bool { return f.score == 0 })
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(b.score, a.score) })
	return findings
}
