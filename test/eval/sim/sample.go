package sim

import (
	"math"

	"laggard/topics"
)

const (
	mib      = 1 << 20
	disks    = 4
	fullMHz  = 2600
	linkMbps = 10_000
)

// sampler plays every node's collector. The recordings give only the lab's CPU
// figures, so the other levels are assumed.
type sampler struct {
	*world
	dice dice // its own, so that sampling leaves the run as it is
	// By node:
	io      []float64 // its I/O per task, which drifts as tasks read, sort and spill
	chores  []chore
	tenants []bool
}

func (w *world) startSampling() {
	s := &sampler{world: w, dice: newDice(w.Seed, 2), io: make([]float64, len(w.nodes))}
	if w.Cluster.NoisySamples {
		s.chores = make([]chore, len(w.nodes))
		for range w.nodes {
			s.tenants = append(s.tenants, s.dice.chance(tenantOdds))
		}
	}
	var round func()
	round = func() {
		for i, n := range w.nodes {
			if n.up && !w.stopped {
				w.stopped = !w.sample(s.read(i, n))
			}
		}
		w.after(w.SampleEvery, round)
	}
	round()
}

func (s *sampler) read(i int, n *node) topics.Sample {
	s.io[i] = 0.9*s.io[i] + 0.25*s.dice.NormFloat64()
	load := float64(n.working) / float64(n.cores)
	m := s.healthy(n, load, min(1, load)*math.Exp(s.io[i]))
	if s.Cluster.NoisySamples {
		s.disturb(i, n, &m, min(1, load))
	}
	if n.fault.active() && n.slow > 1 {
		s.show(n.fault, &m, min(1, load))
	}
	if m.CPU.Usage.Value > 0.9 && n.working > 0 {
		rest := m.CPU.Usage.Value
		for _, p := range m.Processes {
			rest -= p.CPU.Value
		}
		m.Processes = append(m.Processes, topics.Process{
			Name: "java", PID: 20_000 + i, User: "yarn", Container: "container_" + n.attempts[0].task.stage.job.id + "_01_000002",
			CPU: s.gauge(max(0, rest) / float64(n.working)), Memory: s.share(0.5 / float64(n.slots)),
		})
	}
	m.Memory.UsedBytes = s.gauge(math.Round(m.Memory.Used.Value * float64(m.Hardware.MemoryBytes)))
	if s.Cluster.NoPressure {
		m.CPU.Stall, m.Memory.Stall, m.IO.Stall = topics.Gauge{}, topics.Gauge{}, topics.Gauge{}
	}
	return m
}

func (s *sampler) healthy(n *node, load, io float64) topics.Sample {
	c := s.Cluster
	usage := 0.03
	if load > 0 {
		usage += (c.CPU + (0.97-c.CPU)*c.Contention) * math.Pow(load, 1-c.Contention)
	}
	if c.Hot {
		usage = 0.95
	}
	m := topics.Sample{
		Time: s.time(), Host: n.name,
		Hardware: topics.Hardware{CPUModel: "Simulated CPU @ 2.60GHz", Cores: float64(2 * n.cores), MemoryBytes: int64(n.cores) * 8192 * mib},
		CPU: topics.CPU{
			Usage: s.share(usage), System: s.rough(0.08 * usage), IOWait: s.rough(0.002 + 0.02*io), Steal: s.rough(0.002),
			MHz:   s.gauge(fullMHz * s.noise(steady)),
			Stall: s.rough(0.05*usage + fullStall*c.Contention*min(1, load)),
		},
		Memory: topics.Memory{
			Used:     s.share(0.15 + 0.6*float64(len(n.attempts))/float64(n.slots)),
			SwapUsed: topics.Known(0), SwapRate: topics.Known(0), MajorFaults: s.about(0.3 * load), Stall: s.rough(2e-4 * load),
		},
		IO: topics.IO{Stall: s.rough(0.004 + 0.03*io), Disks: make([]topics.Disk, disks)},
		Network: topics.Network{Retransmits: s.rough(5e-4), Links: []topics.Link{{
			Name: "eth0", SpeedMbps: s.gauge(linkMbps), ErrorRate: topics.Known(0),
			InRate: s.about((0.1 + 20*io) * mib), OutRate: s.about((0.1 + 20*io) * mib),
		}}},
	}
	if n.old {
		m.Hardware.CPUModel, m.CPU.MHz.Value = "Older simulated CPU @ 2.10GHz", m.CPU.MHz.Value*2100/fullMHz
	}
	for i, name := range [disks]string{"sda", "sdb", "sdc", "sdd"} {
		busy := s.rough(0.01 + 0.25*io)
		if load > 0 && s.dice.chance(0.02) {
			busy = s.share(0.95) // a spill
		}
		m.IO.Disks[i] = topics.Disk{
			Name: name, Busy: busy, WaitMillis: s.about(4 + 20*busy.Value),
			ReadRate: s.about(60 * mib * busy.Value), WriteRate: s.about(40 * mib * busy.Value),
		}
	}
	return m
}

// show marks a fault on a sample. An outside process shows on an idle node too,
// but a bad part only as far as tasks use it.
func (s *sampler) show(f *fault, m *topics.Sample, load float64) {
	slow := min(f.node.slow, 20)
	wait := 30 * slow // milliseconds, on a slow disk
	if f.Kind == OneDisk {
		slow = 1 + (slow-1)/disks
	}
	lost := 1 - 1/slow // the share of its time that a task loses
	hog := topics.Process{Name: "backup", PID: 4121, User: "ops", CPU: s.share(0.02), Memory: s.share(0.01)}
	if f.Cause != topics.CauseCPU && f.Cause != topics.CauseUnknown && !s.Cluster.Hot {
		m.CPU.Usage.Value = 0.03 + max(0, m.CPU.Usage.Value-0.03)/slow
		m.CPU.Stall.Value /= slow
	}
	switch f.Cause {
	case topics.CauseCPU:
		switch f.look % 3 {
		case 0:
			hog.CPU = s.share(max(lost, 1-m.CPU.Usage.Value))
			m.CPU.Usage, m.Processes = s.share(1), []topics.Process{hog}
			m.CPU.Stall = s.share(m.CPU.Stall.Value + (1-m.CPU.Stall.Value)*lost*max(load, 0.5))
		case 1:
			m.CPU.MHz.Value = max(400, m.CPU.MHz.Value/slow)
		default:
			m.CPU.Steal = s.share(lost * m.CPU.Usage.Value)
		}
	case topics.CauseMemory:
		hog.Memory = s.share(max(0.3, 0.97-m.Memory.Used.Value))
		m.Memory.Used, m.Processes = s.gauge(s.dice.within(span{0.94, 0.99})), []topics.Process{hog}
		m.Memory.MajorFaults, m.Memory.Stall = s.about(20+1500*lost*load), s.rough(0.01+0.7*lost*load)
		// Paging is disk work too.
		m.CPU.IOWait, m.IO.Stall = s.rough(m.CPU.IOWait.Value+0.2*lost*load), s.rough(m.IO.Stall.Value+0.4*lost*load)
		m.IO.Disks[0].Busy = s.rough(m.IO.Disks[0].Busy.Value + 0.6*lost*load)
		if f.look%2 == 0 {
			m.Memory.SwapUsed, m.Memory.SwapRate = s.share(0.2+0.5*lost), s.about((1+30*lost*load)*mib)
		}
	case topics.CauseIO:
		d := &m.IO.Disks[1]
		if f.look%2 == 0 && f.Kind != OneDisk {
			hog.IORate = s.about(90 * mib)
			d.WriteRate, m.Processes, load = hog.IORate, []topics.Process{hog}, max(load, 0.7)
		}
		if load > 0 {
			d.Busy, d.WaitMillis = s.share(0.6+0.6*load), s.about(wait)
		}
		m.CPU.IOWait, m.IO.Stall = s.rough(m.CPU.IOWait.Value+0.5*lost*load), s.rough(m.IO.Stall.Value+lost*load)
	case topics.CauseNetwork:
		link := &m.Network.Links[0]
		if f.look%2 == 0 {
			link.SpeedMbps = s.gauge(100)
			link.InRate.Value, link.OutRate.Value = min(link.InRate.Value, 11*mib), min(link.OutRate.Value, 11*mib)
		} else {
			m.Network.Retransmits, link.ErrorRate = s.rough(0.06*lost), s.about(1+100*lost*load)
		}
	case topics.CauseUnknown:
	}
}
