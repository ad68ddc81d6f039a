package explain

import (
	"cmp"
	"math"
	"slices"

	"laggard/topics"
)

// node is what the verdicts have held against a host.
type node struct {
	host   string
	faults []fault
	spell  *spell // its latest, which may yet grow
}

// fault is the time that an incident covers: from the first attempt that it cost.
type fault struct {
	id           string
	slow         bool
	since, until float64
}

func (n *node) note(i *topics.Incident) {
	f := fault{i.ID, i.Kind == topics.Slow, seconds(cmp.Or(i.Harm.Since, i.DetectedAt)), math.Inf(1)}
	if i.Change.Ends() {
		f.until = seconds(i.ResolvedAt)
	}
	n.faults = append(slices.DeleteFunc(n.faults, func(old fault) bool { return old.id == f.id }), f)
}

// blamed reports whether an incident answers for an attempt.
func (n *node) blamed(a *attempt) bool {
	return slices.ContainsFunc(n.faults, func(f fault) bool {
		switch {
		case a.since < f.since-stamp || a.since >= f.until:
			return false
		case f.slow:
			return a.timed()
		case a.timed(): // a verdict gives only the gravest state, so a failing node may be slow too
			return a.usual > 0 && a.took() >= longTime*float64(a.usual)
		}
		return a.fate == failed || a.fate == starved
	})
}

func (n *node) faultyBetween(from, to float64) bool {
	return slices.ContainsFunc(n.faults, func(f fault) bool { return f.since < to && from < f.until })
}
