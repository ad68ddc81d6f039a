package eval

import (
	"fmt"
	"math"
	"math/rand/v2"

	"laggard/test/eval/sim"
)

// propertyRuns check three things of a lasting slowdown of 1.5x to 100x, on 4 to 10,000
// nodes of 1 to 16 slots: it is found, the node never recovers, and the figure is near.
// The corners of that range are listed, and the rest is drawn.
func propertyRuns(quick bool) []run {
	const mostAttempts = 100_000 // in a drawn run
	var runs []run
	add := func(nodes, slots int, factors ...float64) {
		runs = append(runs, lasting(seedOf(len(runs), true), nodes, slots, factors))
	}
	add(10_000, 1, 1.5, 2, 4, 7)
	add(1000, 16, 1.5, 7)
	add(500, 1, 1.5, 30, 100)
	for _, slots := range []int{1, 16} {
		add(4, slots, 1.5)
		add(4, slots, 100)
	}
	dice := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // runs must repeat
	between := func(low, high float64) float64 { return low * math.Pow(high/low, dice.Float64()) }
	for len(runs) < 150 {
		nodes, slots, factor := int(between(4, 200)), int(between(1, 17)), math.Round(10*between(1.5, 100))/10
		if float64(nodes*slots)*factor*2.3 < mostAttempts {
			add(nodes, slots, factor)
		}
	}
	if quick {
		return runs[:50]
	}
	add(10_000, 16, 1.5, 2, 4, 7)
	add(10_000, 1, 30, 100)
	return runs
}

func lasting(seed uint64, nodes, slots int, factors []float64) run {
	s := sim.Lasting(seed, nodes, slots, factors...)
	r := run{
		set: Properties, scenario: fmt.Sprintf("%d-nodes-%d-slots", nodes, slots), name: fmt.Sprintf("seed-%d", seed),
		defaultOnly: true, nodes: nodes, format: s.Work.Format, input: input{events: s.Events()},
	}
	if s.SampleEvery > 0 {
		r.samples = s.Samples()
	}
	r.truth = func() truth {
		outcome := s.Outcome()
		t := simulatedTruth(outcome)
		for i, real := range outcome.Faults {
			f := &t.faults[i]
			f.standing, f.causes, f.slowdown = findable, nil, real.Factor
		}
		return t
	}
	return r
}
