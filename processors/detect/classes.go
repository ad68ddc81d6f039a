package detect

import (
	"cmp"
	"maps"
	"slices"

	"laggard/processors/detect/internal/compare"
	"laggard/processors/detect/internal/strain"
)

// admit adds a host that an event names. Its place is provisional until the next window.
func (c *cluster) admit(host string) {
	if host != "" && c.Workers[host] == nil {
		c.Workers[host], c.sorted = &worker{host: host, Place: compare.Place{Class: c.groups.of(host)}}, nil
	}
}

// arrange sorts the nodes into classes. Each is compared with its own, and with the
// largest other one, so that a class that turns slow as a whole still shows.
func (c *cluster) arrange() {
	if c.sorted != nil && !c.groups.changed {
		return
	}
	c.sorted = slices.SortedFunc(maps.Values(c.Workers), func(a, b *worker) int { return cmp.Compare(a.host, b.host) })
	c.groups.changed = false
	c.tester.Resize(len(c.sorted))
	sizes := map[string]int{}
	for _, w := range c.sorted {
		w.group = c.groups.of(w.host)
		sizes[w.group]++
	}
	// A node or two whose shippers are down are most likely of the largest class.
	strays := len(sizes) > 1 && sizes[undescribed] < minGroup
	if strays {
		delete(sizes, undescribed)
	}
	bySize := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(sizes[b]-sizes[a], cmp.Compare(a, b)) })
	for _, w := range c.sorted {
		place := compare.Place{Class: w.group}
		if w.fallback = sizes[w.group] < min(minGroup, len(c.sorted)); strays && w.group == undescribed {
			place.Class = bySize[0]
		}
		if other := slices.IndexFunc(bySize, func(class string) bool { return class != place.Class }); other >= 0 {
			place.Versus = bySize[other]
		}
		if place != w.Place {
			w.Place = place
			w.Evidence.Reclass()
		}
		w.samples, w.baseline = c.Samples[w.host], entry(c.Baselines, place.Class, func() *strain.Baseline { return &strain.Baseline{} })
	}
	maps.DeleteFunc(c.Baselines, func(class string, _ *strain.Baseline) bool { return sizes[class] == 0 })
}
