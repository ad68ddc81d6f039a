package diagnose

import (
	"math"

	"laggard/topics"
)

// signal is one figure that can set a node apart from its peers.
type signal int

// Those that are read from a disk or a link come first.
const (
	diskBusy signal = iota
	diskWait
	linkSpeed
	linkBusy
	linkErrors
	cpuUsage
	cpuStall
	cpuSystem
	cpuSteal
	cpuMHz
	memoryUsed
	memoryStall
	swapRate
	majorFaults
	ioStall
	ioWait
	retransmits
	signalCount

	deviceSignals = cpuUsage
)

// origin is what moves a signal on a sound node.
type origin int

const (
	nothing  origin = iota // it is near zero
	hardware               // it is the same on like nodes
	load                   // it rises with the node's work
)

// meaning says how to weigh a signal, and how to put it in words.
type meaning struct {
	cause  topics.Cause
	origin origin
	// gap is the distance between two values in units of "enough to matter".
	gap func(node, reference float64) float64
	// weight is how surely it names a cause. A slow node is busy whatever slows it,
	// paging keeps a disk busy, and a slow disk turns a few page faults into long
	// stalls for memory, so those weigh less than what lies behind them.
	weight float64
	// phrase takes the node's value, and then the device's name.
	phrase string
	format func(float64) string
}

var meanings = [signalCount]meaning{
	cpuUsage:    {topics.CauseCPU, load, above(0.15, 0.85), 1, "the CPU is %[1]s busy", percent},
	cpuStall:    {topics.CauseCPU, load, saturating(0.3), 1.5, "tasks wait for the CPU %[1]s of the time", percent},
	cpuSystem:   {topics.CauseCPU, load, above(0.15, 0), 2, "the kernel takes %[1]s of the CPU", percent},
	cpuSteal:    {topics.CauseCPU, nothing, above(0.08, 0), 3, "the hypervisor steals %[1]s of the CPU", percent},
	cpuMHz:      {topics.CauseCPU, hardware, below(1.25), 3, "the CPU runs at %[1]s MHz", whole},
	memoryUsed:  {topics.CauseMemory, load, above(0.12, 0.9), 3, "memory is %[1]s full", percent},
	memoryStall: {topics.CauseMemory, nothing, above(0.05, 0), 2, "tasks wait for memory %[1]s of the time", percent},
	swapRate:    {topics.CauseMemory, nothing, times(4, 256<<10), 4, "it swaps %[1]s", byteRate},
	majorFaults: {topics.CauseMemory, nothing, times(2, 50), 4, "it has %[1]s major page faults a second", whole},
	diskBusy:    {topics.CauseIO, load, above(0.2, 0.6), 2.5, "%[2]s is %[1]s busy", percent},
	diskWait:    {topics.CauseIO, hardware, times(3, 10), 2.5, "requests to %[2]s take %[1]s ms", whole},
	ioStall:     {topics.CauseIO, load, above(0.15, 0), 2.5, "tasks wait for storage %[1]s of the time", percent},
	ioWait:      {topics.CauseIO, load, above(0.12, 0), 2, "the CPU waits for storage %[1]s of the time", percent},
	linkSpeed:   {topics.CauseNetwork, hardware, below(2), 4, "link %[2]s runs at %[1]s Mbit/s", whole},
	linkBusy:    {topics.CauseNetwork, load, above(0.25, 0.75), 2.5, "link %[2]s is %[1]s full", percent},
	linkErrors:  {topics.CauseNetwork, nothing, times(4, 1), 3, "link %[2]s damages %[1]s packets a second", whole},
	retransmits: {topics.CauseNetwork, nothing, times(3, 0.004), 3, "%[1]s of its TCP segments are sent again", percent},
}

// above suits a share, which matters only from floor up.
func above(unit, floor float64) func(node, reference float64) float64 {
	return func(node, reference float64) float64 {
		if node < floor {
			return 0
		}
		return (node - reference) / unit
	}
}

// saturating suits a share of time with a queue behind it: from 80% to 95% is a
// far longer step than from 20% to 35%.
func saturating(unit float64) func(node, reference float64) float64 {
	return func(node, reference float64) float64 {
		return math.Log((1.01-min(reference, 1))/(1.01-min(node, 1))) / unit
	}
}

// times suits a rate, of which up to noise means nothing.
func times(factor, noise float64) func(node, reference float64) float64 {
	return func(node, reference float64) float64 {
		return math.Log((node+noise)/(reference+noise)) / math.Log(factor)
	}
}

// below suits a speed.
func below(factor float64) func(node, reference float64) float64 {
	return func(node, reference float64) float64 { return math.Log((reference+1)/(node+1)) / math.Log(factor) }
}

// read takes a sample's signals. Of several disks or links it takes the worst,
// since one bad disk in twelve is enough to slow a node.
func read(s *topics.Sample, take func(sig signal, value topics.Gauge, device string)) {
	figures := [signalCount]topics.Gauge{
		cpuUsage: s.CPU.Usage, cpuStall: s.CPU.Stall, cpuSystem: s.CPU.System, cpuSteal: s.CPU.Steal, cpuMHz: s.CPU.MHz,
		memoryUsed: s.Memory.Used, memoryStall: s.Memory.Stall, swapRate: s.Memory.SwapRate, majorFaults: s.Memory.MajorFaults,
		ioStall: s.IO.Stall, ioWait: s.CPU.IOWait, retransmits: s.Network.Retransmits,
	}
	if s.CPU.Usage.Known && s.CPU.Usage.Value < clockedUp {
		figures[cpuMHz] = topics.Gauge{}
	}
	for sig := deviceSignals; sig < signalCount; sig++ {
		take(sig, figures[sig], "")
	}
	var busy, wait, full, damaged, traffic worst
	for _, d := range s.IO.Disks {
		busy.offer(d.Busy, d.Name)
		wait.offer(d.WaitMillis, d.Name)
	}
	var speed topics.Gauge
	for _, l := range s.Network.Links {
		damaged.offer(l.ErrorRate, l.Name)
		rate := max(l.InRate.Value, l.OutRate.Value)
		// The link that carries the traffic, not a slow one for management.
		if l.SpeedMbps.Value > 0 && traffic.offer(topics.Known(rate), l.Name) {
			speed = l.SpeedMbps
			full = worst{topics.Gauge{Value: rate * 8 / 1e6 / speed.Value, Known: l.InRate.Known}, l.Name}
		}
	}
	take(diskBusy, busy.Gauge, busy.name)
	take(diskWait, wait.Gauge, wait.name)
	take(linkSpeed, speed, traffic.name)
	take(linkBusy, full.Gauge, full.name)
	take(linkErrors, damaged.Gauge, damaged.name)
}

type worst struct {
	topics.Gauge
	name string
}

func (w *worst) offer(g topics.Gauge, name string) bool {
	worse := g.Known && (!w.Known || g.Value > w.Value)
	if worse {
		*w = worst{g, name}
	}
	return worse
}
