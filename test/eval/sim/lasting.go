package sim

import "slices"

// Lasting is the plainest test of a rule: on a full cluster of like nodes and like
// tasks, one node for each factor turns that much slower, and stays so. The run is
// cut off once the slowest has had time for two whole attempts.
func Lasting(seed uint64, nodes, slots int, factors ...float64) Scenario {
	const (
		wavesBefore, leastWaves = 4, 16
		large                   = 500 // nodes, from which progress and samples would cost too much
	)
	d := newDice(seed, 0)
	length, waves := d.scale(span{20, 60}), wavesBefore+max(leastWaves, 2.3*slices.Max(factors))
	s := Scenario{
		Seed: seed, Length: seconds(waves * length), Until: seconds(waves * length),
		Cluster: Cluster{Nodes: nodes, Slots: slots, CPU: 0.7},
		Work: Work{
			Format: pick(d, AMLog, AMLog, History, Table, DriverLog, EventLog), Jobs: 1, Load: 1, MapSeconds: length, Unlike: 1,
			Maps: int(1.1*waves+2) * nodes * slots, Spread: 0.05, WholeBlocks: true,
		},
	}
	if nodes >= large {
		s.Work.Format = Table
	} else if d.chance(0.5) {
		s.SampleEvery = sampleEvery
	}
	if s.Work.Format.spark() {
		s.Work.Maps = 6 * nodes * slots // many stages, each of which waits for the slow node
	}
	for i, factor := range factors {
		f := drawFault(d, Sudden, factor)
		f.Node, f.From = i*nodes/len(factors), seconds(length*(wavesBefore-d.Float64()))
		s.Faults = append(s.Faults, f)
	}
	return s
}
