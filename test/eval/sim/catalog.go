package sim

import (
	"hash/fnv"
	"time"

	"laggard/topics"
)

// Family is a kind of scenario. Each seed gives it another cluster and other work.
type Family struct {
	Name string
	// Runs is how many seeds a full evaluation gives a family of faults. Those
	// with many faults in a run get fewer, so that they do not drown the rest.
	Runs  int
	sizes []int
	shape func(*Scenario, dice)
}

// Busy2x names the family on which the time to detect is judged.
const Busy2x = "2x-busy"

// Scenario draws one of the family's scenarios. Zero nodes leaves the size to
// the seed, and zero length gives 35 task lengths or half an hour, if longer.
func (f Family) Scenario(seed uint64, nodes int, length time.Duration) Scenario {
	name := fnv.New64a()
	_, _ = name.Write([]byte(f.Name)) // a hash takes every write
	seed ^= name.Sum64()
	d := newDice(seed, 0)
	sizes := f.sizes
	if sizes == nil {
		sizes = []int{3, 5, 5, 5, 10, 10, 20, 20, 50, 100}
	}
	if drawn := pick(d, sizes...); nodes == 0 {
		nodes = drawn
	}
	s := Scenario{
		Seed: seed, Length: length, SampleEvery: 5 * time.Second,
		Cluster: Cluster{
			Nodes: nodes, Slots: pick(d, 2, 2, 4, 4, 8), Hadoop2: d.chance(0.3), NoPressure: d.chance(0.3),
			Contention: pick(d, 0, 0.2, 0.5), CPU: d.within(span{0.5, 0.9}),
		},
		Work: Work{
			Jobs: 1 + d.IntN(3) + nodes/100, Load: pick(d, 1, 1, 0.5), MapSeconds: d.scale(mapSeconds), Unlike: 1.5,
			Waves: 4, Reduces: 0.25, SlowStart: pick(d, slowStart, slowStart, 0.8),
		},
	}
	if s.Cluster.Slots == 2 && d.chance(0.5) {
		s.Cluster.Contention = 1 // as in the lab
	}
	if length == 0 {
		s.Length = max(30*time.Minute, seconds(35*s.Work.MapSeconds))
	}
	f.shape(&s, d)
	return s
}

// Faults are the families in which nodes go wrong.
func Faults() []Family {
	several := []int{8, 12, 20}
	return []Family{
		{Name: "1.3x", Runs: 30, shape: one(Sudden, 1.3)},
		{Name: "1.5x", Runs: 60, shape: one(Sudden, 1.5)},
		{Name: Busy2x, Runs: 60, shape: func(s *Scenario, d dice) {
			s.Work.Load, s.Work.Jobs = 1, max(2, s.Work.Jobs)
			one(Sudden, 2)(s, d)
		}},
		{Name: "2x-half-idle", Runs: 40, shape: func(s *Scenario, d dice) {
			s.Work.Load = 0.5
			one(Sudden, 2)(s, d)
		}},
		{Name: "3x-10x", Runs: 60, shape: one(Sudden, 3, 5, 10)},
		{Name: "creeping", Runs: 40, shape: one(Creeping, 2, 3, 5)},
		{Name: "intermittent", Runs: 40, shape: one(Intermittent, 2, 3, 5)},
		{Name: "recovers", Runs: 40, shape: func(s *Scenario, d dice) {
			one(Sudden, 2, 3, 5)(s, d)
			s.Faults[0].For = seconds(s.Work.MapSeconds * d.within(span{8, 15}))
		}},
		{Name: "amid-skew", Runs: 40, shape: func(s *Scenario, d dice) {
			s.Work.Skew, s.Work.Unlike, s.Work.Jobs = 0.1, 3, s.Work.Jobs+2
			one(Sudden, 2, 3, 5)(s, d)
		}},
		{Name: "reduce-tail", Runs: 40, shape: func(s *Scenario, d dice) {
			s.Length = 0 // one job
			s.Work.Jobs, s.Work.Load, s.Work.Reduces, s.Work.ReduceMaps = 1, 1, 0.95, d.within(span{2, 8})
			one(Tail, 2, 3, 5)(s, d)
		}},
		{Name: "quarter-slow", Runs: 10, sizes: several, shape: many(0.25)},
		{Name: "half-slow", Runs: 6, sizes: several, shape: many(0.5)},
		{Name: "most-slow", Runs: 4, sizes: several, shape: many(0.75)},
		{Name: "hung", Runs: 30, shape: one(Hung, 0)},
		{Name: "black-hole", Runs: 30, shape: one(BlackHole, 0)},
		{Name: "lost", Runs: 30, shape: func(s *Scenario, d dice) {
			s.Work.Waves = pick(d, 4.0, 20) // only a job that outlasts the expiry logs it
			one(Lost, 0)(s, d)
		}},
	}
}

func one(kind Kind, factors ...float64) func(*Scenario, dice) {
	return func(s *Scenario, d dice) {
		f := Fault{
			Node: d.IntN(s.Cluster.Nodes), Kind: kind, Factor: pick(d, factors...), Cause: topics.CauseUnknown,
			From: seconds(s.Length.Seconds() * d.within(span{0.1, 0.35})),
		}
		if f.Factor > 0 {
			f.Cause = pick(d, topics.CauseCPU, topics.CauseCPU, topics.CauseMemory, topics.CauseIO, topics.CauseNetwork, topics.CauseUnknown)
		}
		s.Faults = []Fault{f}
	}
}

// many gives a share of the nodes one fault at one moment, as a bad rollout does.
func many(share float64) func(*Scenario, dice) {
	return func(s *Scenario, d dice) {
		one(Sudden, 2, 3, 5)(s, d)
		f := s.Faults[0]
		s.Faults = nil
		for _, f.Node = range d.Perm(s.Cluster.Nodes)[:int(share*float64(s.Cluster.Nodes))] {
			s.Faults = append(s.Faults, f)
		}
	}
}

// Traps are the families in which no node is at fault, though some may look it.
func Traps() []Family {
	trap := func(name string, shape func(*Cluster, *Work)) Family {
		return Family{Name: name, shape: func(s *Scenario, _ dice) {
			s.SampleEvery = time.Minute // there is no cause to find
			shape(&s.Cluster, &s.Work)
		}}
	}
	return []Family{
		trap("skew", func(_ *Cluster, w *Work) { w.Skew = 0.1 }),
		trap("heavy-tail", func(_ *Cluster, w *Work) { w.HeavyTail = true }),
		trap("local-skew", func(_ *Cluster, w *Work) { w.Skew, w.Locality = 0.1, true }),
		trap("unlike-jobs", func(_ *Cluster, w *Work) { w.Jobs, w.Unlike, w.MapSeconds = 4*w.Jobs+2, 6, 45 }),
		trap("unequal-nodes", func(c *Cluster, _ *Work) { c.UnequalSlots, c.UnequalCores = true, true }),
		trap("unequal-slots", func(c *Cluster, _ *Work) { c.UnequalSlots = true }),
		trap("full-contention", func(c *Cluster, _ *Work) { c.Contention, c.Slots = 1, min(c.Slots, 4) }),
		trap("part-contention", func(c *Cluster, _ *Work) { c.Contention = 0.5 }),
		trap("no-contention", func(c *Cluster, _ *Work) { c.Contention = 0 }),
		trap("idle-nodes", func(c *Cluster, w *Work) { c.Idle, w.Load = 0.2, 0.3 }),
		trap("churn", func(c *Cluster, _ *Work) { c.Churn = 0.4 }),
		trap("failing-jobs", func(_ *Cluster, w *Work) { w.Doomed = 0.3 }),
		trap("cluster-slows", func(c *Cluster, _ *Work) { c.Slumps = true }),
		trap("waiting-reduces", func(_ *Cluster, w *Work) { w.Reduces, w.SlowStart, w.Waves = 0.7, slowStart, 6 }),
		trap("hot-cpu", func(c *Cluster, w *Work) { c.Hot, w.Load = true, 1 }),
	}
}
