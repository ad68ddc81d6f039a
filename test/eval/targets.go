package eval

import (
	"fmt"
	"math"
	"slices"
)

// target is a figure that the default must reach.
type target struct {
	what     string
	bound    float64
	atMost   bool
	measured float64 // NaN if its runs were not scored
	decimals int
	partial  bool // measured on less than the target asks for
}

func (t target) verdict() string {
	switch {
	case math.IsNaN(t.measured):
		return "not measured"
	case t.atMost && t.measured > t.bound, !t.atMost && t.measured < t.bound:
		return "**missed**"
	case t.partial:
		return "too few runs"
	}
	return "met"
}

func (e *evaluation) targetTable(p *page) {
	var cells [][]string
	for _, t := range e.targets() {
		bound := fmt.Sprintf(">= %g", t.bound)
		if t.atMost {
			bound = fmt.Sprintf("<= %g", t.bound)
		}
		cells = append(cells, []string{t.what, bound, figure(t.measured, t.decimals), t.verdict()})
	}
	p.heading("Targets for the default")
	p.table([]string{"What", "Target", "Measured", "Result"}, cells)
}

func (e *evaluation) targets() []target {
	ours := func(g group) *tally { return &e.detectorRows(g)[0].tally }
	falseCount := func(g group) float64 {
		if !e.has(g) {
			return math.NaN()
		}
		return float64(ours(g).wrong)
	}
	lab, faults := e.wholeLab(), ours(faultGroup())
	var targets []target
	if !e.Tuning {
		targets = append(targets, target{what: "Lab, reporting half: F1", bound: 0.95, measured: ours(labGroup()).f1(), decimals: 3})
	}
	targets = append(targets, []target{
		{what: lab.title + ": F1", bound: 0.95, measured: ours(lab).f1(), decimals: 3},
		{what: lab.title + ": hosts named in healthy runs", atMost: true, measured: falseCount(lab.where(isScenario("healthy")))},
		{what: lab.title + ": first cause right", bound: 0.9, measured: ours(lab).causes(), decimals: 2},
		{what: "Simulated faults: precision", bound: 0.98, measured: faults.precision(), decimals: 3},
		{what: "Simulated faults: recall", bound: 0.95, measured: faults.recall(), decimals: 3},
		{what: "2x on a busy node: median task lengths", bound: 2.5, atMost: true, measured: median(ours(busyGroup()).lengths), decimals: 2},
	}...)
	for _, nodes := range trapSizes() {
		t := ours(trapGroup().where(hasNodes(nodes)))
		targets = append(targets, target{
			what:  fmt.Sprintf("Traps, %d nodes: false incidents per 1,000 node-hours", nodes),
			bound: 1, atMost: true, measured: t.falseRate(), decimals: 2, partial: t.healthyHours < trapHours,
		})
	}
	targets = append(targets,
		target{what: "Flow-Bench, CPU runs: F1", bound: 0.92, measured: ours(cpuGroup()).f1(), decimals: 3},
		target{what: "Flow-Bench, normal runs: false hosts", bound: 1, atMost: true, measured: falseCount(normalGroup())})
	if e.Rivals {
		targets = append(targets, e.leads([]group{lab, faultGroup(), cpuGroup()})...)
	}
	return targets
}

// leads compares the default with the strongest other rule on each set, and on
// the mean of the sets. A rival counts with the better of its rows on each.
func (e *evaluation) leads(sets []group) []target {
	const leastLead = 0.001 // overall, a tie is not enough
	var targets []target
	scored := slices.DeleteFunc(slices.Clone(sets), func(g group) bool { return !e.has(g) })
	overall := map[string]float64{}
	for _, g := range scored {
		f1 := map[string]float64{}
		for _, r := range e.rows(g) {
			f1[r.rival] = max(f1[r.rival], r.f1())
		}
		for name, v := range f1 {
			overall[name] += v / float64(len(scored))
		}
		targets = append(targets, lead(g.title, f1))
	}
	mean := lead("Mean of the sets", overall)
	mean.bound, mean.partial = leastLead, len(scored) < len(sets)
	return append(targets, mean)
}

// lead takes F1 by rival, with the default's under the empty name.
func lead(where string, f1 map[string]float64) target {
	strongest := ""
	for name, v := range f1 {
		if name != "" && (strongest == "" || v > f1[strongest] || v == f1[strongest] && name < strongest) {
			strongest = name
		}
	}
	if strongest == "" {
		return target{what: where + ": lead in F1", measured: math.NaN()}
	}
	return target{what: fmt.Sprintf("%s: lead in F1 over the next best (%s)", where, strongest), measured: f1[""] - f1[strongest], decimals: 3}
}
