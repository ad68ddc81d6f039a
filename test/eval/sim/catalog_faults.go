package sim

import (
	"time"

	"laggard/topics"
)

// Busy2x names the family on which the time to detect is judged.
const Busy2x = "2x-busy"

// Faults are the families in which nodes go wrong.
func Faults() []Family {
	several := []int{8, 12, 20}
	return []Family{
		{Name: "1.3x", Runs: 15, shape: one(Sudden, 1.3)},
		{Name: "1.5x", Runs: 40, shape: one(Sudden, 1.5)},
		{Name: Busy2x, Runs: 60, formats: amLogOnly, shape: func(s *Scenario, d dice) {
			s.Work.Load, s.Work.Jobs = 1, max(2, s.Work.Jobs)
			one(Sudden, 2)(s, d)
		}},
		{Name: "2x-half-idle", Runs: 30, shape: func(s *Scenario, d dice) {
			s.Work.Load = 0.5
			one(Sudden, 2)(s, d)
		}},
		{Name: "3x-10x", Runs: 40, shape: one(Sudden, 3, 5, 10)},
		{Name: "creeping", Runs: 20, shape: one(Creeping, 2, 3, 5)},
		{Name: "intermittent", Runs: 20, shape: one(Intermittent, 2, 3, 5)},
		{Name: "recovers", Runs: 30, formats: mapReduce, shape: func(s *Scenario, d dice) {
			one(Sudden, 2, 3, 5)(s, d)
			s.Faults[0].For = seconds(s.Work.MapSeconds * d.within(span{8, 15}))
		}},
		{Name: "amid-skew", Runs: 30, shape: func(s *Scenario, d dice) {
			s.Work.Skew, s.Work.Unlike, s.Work.Jobs = 0.1, max(3, s.Work.Unlike), s.Work.Jobs+2
			one(Sudden, 2, 3, 5)(s, d)
		}},
		{Name: "reduce-tail", Runs: 30, formats: mapReduce, shape: func(s *Scenario, d dice) {
			s.Length = 0 // one job
			s.Work.Jobs, s.Work.Load, s.Work.Reduces, s.Work.ReduceMaps = 1, 1, 0.95, d.within(span{2, 8})
			one(Tail, 2, 3, 5)(s, d)
		}},
		{Name: "30x-amid-skew", Runs: 15, sizes: []int{5}, shape: func(s *Scenario, d dice) {
			s.Work.Skew = 0.01
			one(Sudden, 30)(s, d)
		}},
		{Name: "gross-among-thousands", Runs: 2, sizes: []int{2000}, formats: mapReduce, shape: gross},
		{Name: "short-tasks", Runs: 15, sizes: several, formats: spark, shape: func(s *Scenario, d dice) {
			s.Length, s.Work.MapSeconds, s.Work.Unlike, s.Work.Waves = 5*time.Minute, 0.3, 2, 10
			one(Sudden, 2, 3, 5)(s, d)
		}},
		{Name: "unseen", Runs: 30, shape: func(s *Scenario, d dice) {
			one(Sudden, 2, 3, 5)(s, d)
			s.Faults[0].Cause = topics.CauseUnknown
		}},
		{Name: "flapping", Runs: 20, sizes: several, shape: func(s *Scenario, d dice) {
			one(Flapping, 2, 3, 5)(s, d)
			s.Length = time.Hour
		}},
		{Name: "one-slow-disk", Runs: 20, shape: func(s *Scenario, d dice) {
			one(OneDisk, 4, 6, 10)(s, d)
			s.Faults[0].Cause, s.Faults[0].SparesBoot = topics.CauseIO, true
		}},
		{Name: "after-dead-am", Runs: 20, formats: amLogOnly, shape: func(s *Scenario, d dice) {
			one(Sudden, 1.6)(s, d)
			s.Work.Crashes = []time.Duration{s.Faults[0].From / 2}
		}},
		{Name: "class-moves", Runs: 10, NeedsSamples: true, sizes: several, shape: classMoves},
		{Name: "quarter-slow", Runs: 10, sizes: several, shape: many(0.25)},
		{Name: "half-slow", Runs: 6, sizes: several, shape: many(0.5)},
		{Name: "most-slow", Runs: 4, sizes: several, shape: many(0.75)},
		{Name: "hung", Runs: 20, formats: amLogOnly, shape: one(Hung, 0)},
		{Name: "black-hole", Runs: 20, shape: one(BlackHole, 0)},
		{Name: "keeps-retries", Runs: 15, formats: mapReduce, shape: one(KeepsRetries, 0)},
		{Name: "lost", Runs: 20, formats: amLogOnly, shape: func(s *Scenario, d dice) {
			s.Work.Waves = pick(d, 4.0, 20) // only a job that outlasts the expiry logs it
			one(Lost, 0)(s, d)
		}},
	}
}

func one(kind Kind, factors ...float64) func(*Scenario, dice) {
	return func(s *Scenario, d dice) {
		node, factor, from := d.IntN(s.Cluster.Nodes), pick(d, factors...), seconds(s.Length.Seconds()*d.within(span{0.1, 0.35}))
		f := drawFault(d, kind, factor)
		f.Node, f.From = node, from
		s.Faults = []Fault{f}
	}
}

func drawFault(d dice, kind Kind, factor float64) Fault {
	f := Fault{Kind: kind, Factor: factor, Cause: topics.CauseUnknown}
	if factor > 0 {
		f.Cause = pick(d, topics.CauseCPU, topics.CauseCPU, topics.CauseMemory, topics.CauseIO, topics.CauseNetwork, topics.CauseUnknown)
		// A slow disk or link costs a starting JVM little.
		f.SparesBoot = f.Cause == topics.CauseIO || f.Cause == topics.CauseNetwork || f.Cause == topics.CauseUnknown && d.chance(0.5)
	}
	return f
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

// gross slows five nodes of a large cluster, each by another factor.
func gross(s *Scenario, d dice) {
	s.Cluster.Slots, s.Work.Load, s.Work.MapSeconds, s.Length = 2, 1, 30, 8*time.Minute
	var faults []Fault
	for i, factor := range []float64{2, 3, 4, 8, 30} {
		one(Sudden, factor)(s, d)
		s.Faults[0].Node = i * s.Cluster.Nodes / 5
		faults = append(faults, s.Faults[0])
	}
	s.Faults = faults[:min(len(faults), s.Cluster.Nodes/2)]
}

// classMoves gives one fault to every node of a hardware class, which may always have been slower.
func classMoves(s *Scenario, d dice) {
	s.Cluster.OldNodes, s.Cluster.OldRatio = min(2+d.IntN(3), s.Cluster.Nodes/2), pick(d, 1, 1.3, 1.8)
	one(Sudden, 2, 3)(s, d)
	f := s.Faults[0]
	f.From, s.Faults = seconds(s.Length.Seconds()*d.within(span{0.4, 0.6})), nil
	for f.Node = range s.Cluster.OldNodes {
		s.Faults = append(s.Faults, f)
	}
}
