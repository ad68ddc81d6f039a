package host

import (
	"cmp"
	"slices"

	"laggard/topics"
)

const perResource = 3

// culprits counts processes of one name, user and container together, and keeps
// the few that use most of each resource, the heaviest on CPU first. The heaviest
// outside Hadoop is kept too, or a few large containers would hide it.
func culprits(all []topics.Process) []topics.Process {
	// The busiest sibling comes first, and so gives its pid.
	slices.SortFunc(all, func(a, b topics.Process) int {
		return cmp.Or(cmp.Compare(b.CPU.Value+b.Memory.Value, a.CPU.Value+a.Memory.Value),
			cmp.Compare(b.IORate.Value, a.IORate.Value), cmp.Compare(a.PID, b.PID))
	})
	var groups []topics.Process
	index := map[[3]string]int{}
	for _, p := range all {
		key := [3]string{p.Name, p.User, p.Container}
		i, ok := index[key]
		if !ok {
			index[key], groups = len(groups), append(groups, p)
			continue
		}
		g := &groups[i]
		g.CPU.Value = min(g.CPU.Value+p.CPU.Value, 1)
		g.Memory.Value = min(g.Memory.Value+p.Memory.Value, 1)
		g.IORate = topics.Gauge{Value: g.IORate.Value + p.IORate.Value, Known: g.IORate.Known || p.IORate.Known}
	}

	var top []topics.Process
	keep := func(least float64, use func(topics.Process) float64) {
		slices.SortStableFunc(groups, func(a, b topics.Process) int { return cmp.Compare(use(b), use(a)) })
		outsider := slices.IndexFunc(groups, func(g topics.Process) bool { return g.Container == "" && !g.Daemon() })
		for i, g := range groups {
			if (i < perResource || i == outsider) && use(g) >= least && !slices.Contains(top, g) {
				top = append(top, g)
			}
		}
	}
	keep(0.01, func(p topics.Process) float64 { return p.CPU.Value })
	keep(0.01, func(p topics.Process) float64 { return p.Memory.Value })
	keep(64<<10, func(p topics.Process) float64 { return p.IORate.Value })
	return top
}
