package sim

import "time"

// Traps are the families in which no node is at fault, though some may look it.
func Traps() []Family {
	trap := func(name string, shape func(*Cluster, *Work), formats ...Format) Family {
		return Family{Name: name, formats: formats, shape: func(s *Scenario, _ dice) { shape(&s.Cluster, &s.Work) }}
	}
	oldClass := func(name string, size func(nodes int) int) Family {
		return Family{Name: name, NeedsSamples: true, shape: func(s *Scenario, d dice) {
			s.Cluster.OldNodes, s.Cluster.OldRatio = size(s.Cluster.Nodes), d.within(span{1.3, 2})
		}}
	}
	return []Family{
		trap("skew", func(_ *Cluster, w *Work) { w.Skew = 0.1 }),
		trap("heavy-tail", func(_ *Cluster, w *Work) { w.HeavyTail = true }),
		trap("local-skew", func(_ *Cluster, w *Work) { w.Skew, w.Locality = 0.1, true }),
		trap("unlike-jobs", func(_ *Cluster, w *Work) { w.Jobs, w.Unlike, w.MapSeconds = 4*w.Jobs+2, 6, 45 }, mapReduce...),
		trap("unequal-nodes", func(c *Cluster, _ *Work) { c.UnequalSlots, c.UnequalCores = true, true }),
		trap("unequal-slots", func(c *Cluster, _ *Work) { c.UnequalSlots = true }),
		trap("full-contention", func(c *Cluster, _ *Work) { c.Contention, c.Slots = 1, min(c.Slots, 4) }),
		trap("part-contention", func(c *Cluster, _ *Work) { c.Contention = 0.5 }),
		trap("no-contention", func(c *Cluster, _ *Work) { c.Contention = 0 }),
		trap("idle-nodes", func(c *Cluster, w *Work) { c.Idle, w.Load = 0.2, 0.3 }),
		trap("churn", func(c *Cluster, _ *Work) { c.Churn = 0.4 }),
		trap("failing-jobs", func(_ *Cluster, w *Work) { w.Doomed = 0.3 }),
		trap("cluster-slows", func(c *Cluster, _ *Work) { c.Slumps = true }),
		trap("waiting-reduces", func(_ *Cluster, w *Work) { w.Reduces, w.SlowStart, w.Waves = 0.7, slowStart, 6 }, mapReduce...),
		trap("hot-cpu", func(c *Cluster, w *Work) { c.Hot, w.Load = true, 1 }),
		trap("hiccups", func(c *Cluster, w *Work) { c.Hiccups, c.Drift, w.MapSeconds = hiveHiccups, hiveDrift, 25 }, mapReduce...),
		trap("neighbour-skew", func(_ *Cluster, w *Work) { w.Skew, w.Neighbours = 0.05, neighbours.high }, spark...),
		trap("cold-executors", func(_ *Cluster, w *Work) { w.WarmUp, w.Load, w.Jobs = 30, 0.5, w.Jobs+2 }, spark...),
		trap("executor-killed", func(_ *Cluster, w *Work) { w.ExecutorLife = 2 * time.Hour }, spark...),
		// No other log tells an executor's garbage from its node's slowness.
		trap("executor-collects", func(_ *Cluster, w *Work) { w.Collecting = 0.03 }, EventLog),
		{Name: "short-stages", formats: spark, shape: func(s *Scenario, _ dice) {
			s.Length, s.Work.MapSeconds, s.Work.Unlike, s.Work.Waves = s.Length/40, 0.5, 3, 5 // as many attempts as the other traps
		}},
		{Name: "dead-ams", formats: amLogOnly, shape: func(s *Scenario, _ dice) {
			for at := 5 * time.Minute; at < s.Length; at += 20 * time.Minute {
				s.Work.Crashes = append(s.Work.Crashes, at)
			}
		}},
		oldClass("old-class", func(nodes int) int { return nodes * 2 / 5 }),
		oldClass("two-old-nodes", func(int) int { return 2 }),
	}
}
