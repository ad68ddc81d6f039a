package diagnose

import (
	"cmp"
	"slices"

	"laggard/topics"
)

// suspect is a resource that stands out on a node.
type suspect struct {
	cause    topics.Cause
	score    float64
	findings []topics.Finding
	process  string // the name of the one in findings
}

// strength levels off, so that a signal's weight tells more than its size.
func strength(weight, gap float64) float64 { return weight * gap / (gap + 1) }

// rank lists the resources on which the node stands apart, furthest first.
func (c *comparison) rank() []suspect {
	var suspects []suspect
	of := func(cause topics.Cause) *suspect {
		if i := slices.IndexFunc(suspects, func(s suspect) bool { return s.cause == cause }); i >= 0 {
			return &suspects[i]
		}
		suspects = append(suspects, suspect{cause: cause})
		return &suspects[len(suspects)-1]
	}
	for sig := range signalCount {
		if !c.values[sig].Known {
			continue
		}
		if m, d := meanings[sig], c.departure(sig); d.gap >= 1 {
			s := of(m.cause)
			if score := strength(m.weight, d.gap); score > s.score {
				s.score, s.findings = score, []topics.Finding{c.finding(sig, d)}
			}
		}
	}
	for i, r := range resources {
		s, p := of(r.cause), c.culprit(i)
		if p.finding.Fact != "" {
			s.findings, s.process = append(s.findings, p.finding), p.finding.Subject
		}
		if p.finding.Outsider {
			s.score = max(s.score, strength(r.weight, p.gap))
		}
	}
	suspects = slices.DeleteFunc(suspects, func(s suspect) bool { return s.score == 0 })
	slices.SortStableFunc(suspects, func(a, b suspect) int { return cmp.Compare(b.score, a.score) })
	return suspects
}

func (c *comparison) finding(sig signal, d departure) topics.Finding {
	f := topics.Finding{Fact: meanings[sig].fact, Value: c.values[sig].Value, Reference: d.reference, Baseline: d.whose == ofBaseline}
	if sig < deviceSignals {
		f.Subject = c.devices[sig]
	}
	return f
}
