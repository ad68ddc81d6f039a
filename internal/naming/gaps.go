package naming

import (
	"maps"
	"slices"
	"time"
)

// Gaps are the hosts that only one kind of record names, in order.
type Gaps struct {
	NoSamples []string // they have tasks
	NoTasks   []string // they have samples
}

// FindGaps matches the hosts of tasks with those of samples, as the server does.
func FindGaps(tasks, samples []string) (g Gaps) {
	var r Roster
	var at time.Time
	for _, name := range slices.Sorted(slices.Values(tasks)) {
		r.Admit(name, at)
	}
	for _, name := range samples { // so that each ambiguity is known
		r.Find(name, at)
	}
	unsampled := maps.Clone(r.Nodes)
	for _, name := range samples {
		if node := r.Find(name, at); r.Nodes[node] {
			delete(unsampled, node)
		} else {
			g.NoTasks = append(g.NoTasks, name)
		}
	}
	slices.Sort(g.NoTasks)
	return Gaps{slices.Sorted(maps.Keys(unsampled)), slices.Compact(g.NoTasks)}
}
