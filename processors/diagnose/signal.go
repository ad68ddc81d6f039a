package diagnose

import (
	"math"

	"laggard/topics"
)

// signal is one figure that can set a node apart from its peers. Checkpoints
// store signals by position, so a new one goes at the end.
type signal int

const (
	cpuUsage signal = iota
	cpuStall
	cpuSystem
	cpuSteal
	cpuMHz
	cpuOutside
	memoryUsed
	memoryStall
	swapRate
	majorFaults
	memoryOutside
	diskBusy
	diskWait
	ioStall
	ioWait
	linkSpeed
	linkBusy
	linkErrors
	retransmits
	signalCount
)

// meaning says how to weigh a signal, and how to put it in words.
type meaning struct {
	cause topics.Cause
	// gap is the distance between two values in units of "enough to matter".
	gap func(node, peers float64) float64
	// weight is how surely it names a cause. A slow node is busy whatever slows
	// it, and paging keeps a disk busy, so those weigh less than what lies behind them.
	weight float64
	// phrase takes the node's value, then the peers', then the device's name.
	// It is empty where naming the process says it better.
	phrase string
	format func(float64) string
}

var meanings = [signalCount]meaning{
	cpuUsage:      {topics.CauseCPU, above(0.15, 0.85), 1, "the CPU is %[1]s busy (peers %[2]s)", percent},
	cpuStall:      {topics.CauseCPU, saturating(0.3), 1.5, "tasks wait for the CPU %[1]s of the time (peers %[2]s)", percent},
	cpuSystem:     {topics.CauseCPU, above(0.15, 0), 2, "the kernel takes %[1]s of the CPU (peers %[2]s)", percent},
	cpuSteal:      {topics.CauseCPU, above(0.08, 0), 3, "the hypervisor steals %[1]s of the CPU (peers %[2]s)", percent},
	cpuMHz:        {topics.CauseCPU, below(1.25), 3, "the CPU runs at %[1]s MHz (peers %[2]s)", whole},
	cpuOutside:    {topics.CauseCPU, above(0.25, 0), 2.4, "", nil},
	memoryUsed:    {topics.CauseMemory, above(0.12, 0.9), 2, "memory is %[1]s full (peers %[2]s)", percent},
	memoryStall:   {topics.CauseMemory, above(0.03, 0), 4, "tasks wait for memory %[1]s of the time (peers %[2]s)", percent},
	swapRate:      {topics.CauseMemory, times(4, 256<<10), 4, "it swaps %[1]s (peers %[2]s)", byteRate},
	majorFaults:   {topics.CauseMemory, times(4, 5), 3.5, "it has %[1]s major page faults a second (peers %[2]s)", whole},
	memoryOutside: {topics.CauseMemory, above(0.25, 0), 3, "", nil},
	diskBusy:      {topics.CauseIO, above(0.2, 0.6), 3, "%[3]s is %[1]s busy (peers %[2]s)", percent},
	diskWait:      {topics.CauseIO, times(3, 5), 2.5, "requests to %[3]s take %[1]s ms (peers %[2]s)", whole},
	ioStall:       {topics.CauseIO, above(0.15, 0), 2.8, "tasks wait for storage %[1]s of the time (peers %[2]s)", percent},
	ioWait:        {topics.CauseIO, above(0.12, 0), 2, "the CPU waits for storage %[1]s of the time (peers %[2]s)", percent},
	linkSpeed:     {topics.CauseNetwork, below(2), 4, "link %[3]s runs at %[1]s Mbit/s (peers %[2]s)", whole},
	linkBusy:      {topics.CauseNetwork, above(0.25, 0.75), 2.5, "link %[3]s is %[1]s full (peers %[2]s)", percent},
	linkErrors:    {topics.CauseNetwork, times(4, 1), 3, "link %[3]s damages %[1]s packets a second (peers %[2]s)", whole},
	retransmits:   {topics.CauseNetwork, times(3, 0.004), 3, "%[1]s of its TCP segments are sent again (peers %[2]s)", percent},
}

// above suits a share, which matters only from floor up.
func above(unit, floor float64) func(node, peers float64) float64 {
	return func(node, peers float64) float64 {
		if node < floor {
			return 0
		}
		return (node - peers) / unit
	}
}

// saturating suits a share of time with a queue behind it: from 80% to 95% is a
// far longer step than from 20% to 35%.
func saturating(unit float64) func(node, peers float64) float64 {
	return func(node, peers float64) float64 {
		return math.Log((1.01-min(peers, 1))/(1.01-min(node, 1))) / unit
	}
}

// times suits a rate, of which up to noise means nothing.
func times(factor, noise float64) func(node, peers float64) float64 {
	return func(node, peers float64) float64 { return math.Log((node+noise)/(peers+noise)) / math.Log(factor) }
}

// below suits a speed.
func below(factor float64) func(node, peers float64) float64 {
	return func(node, peers float64) float64 { return math.Log((peers+1)/(node+1)) / math.Log(factor) }
}

// device is the disk or link that a signal was read from.
type device struct {
	Signal signal
	Name   string
}

// read takes a sample's signals. Of several disks or links it takes the worst,
// since one bad disk in twelve is enough to slow a node.
func read(s *topics.Sample, take func(sig signal, value topics.Gauge, device string)) {
	for sig, value := range [...]topics.Gauge{
		cpuUsage: s.CPU.Usage, cpuStall: s.CPU.Stall, cpuSystem: s.CPU.System, cpuSteal: s.CPU.Steal, cpuMHz: s.CPU.MHz,
		memoryUsed: s.Memory.Used, memoryStall: s.Memory.Stall, swapRate: s.Memory.SwapRate, majorFaults: s.Memory.MajorFaults,
		ioStall: s.IO.Stall, ioWait: s.CPU.IOWait, retransmits: s.Network.Retransmits,
	} {
		take(signal(sig), value, "")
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

	var cpu, memory float64
	for _, p := range s.Processes {
		if p.Container == "" {
			cpu, memory = max(cpu, p.CPU.Value), max(memory, p.Memory.Value)
		}
	}
	// A node that lists no process is not under pressure, so none is taking much.
	take(cpuOutside, topics.Gauge{Value: cpu, Known: s.CPU.Usage.Known}, "")
	take(memoryOutside, topics.Gauge{Value: memory, Known: s.Memory.Used.Known}, "")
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
