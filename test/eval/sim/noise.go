package sim

import (
	"time"

	"laggard/topics"
)

// chore is a process outside YARN that shows in a node's samples, and slows no task.
type chore struct {
	uses  topics.Cause
	until time.Duration
}

// The noise of healthy samples. All of it is assumed.
const (
	choreEvery = 40 * time.Minute
	tenantOdds = 0.1 // that a node also hosts a large, quiet service
)

// disturb adds to a sample what a healthy node's show now and then.
func (s *sampler) disturb(i int, n *node, m *topics.Sample, load float64) {
	if lost := (1 - 1/n.hiccup.factor) * load; n.hiccup.cause == topics.CauseCPU {
		m.CPU.Steal = s.share(lost * m.CPU.Usage.Value)
	} else if n.hiccup.cause == topics.CauseIO {
		d := &m.IO.Disks[i%disks]
		d.Busy, d.WaitMillis = s.share(d.Busy.Value+2*lost), s.about(d.WaitMillis.Value*(1+6*lost))
		m.CPU.IOWait, m.IO.Stall = s.rough(m.CPU.IOWait.Value+0.5*lost), s.rough(m.IO.Stall.Value+lost)
	}
	if s.tenants[i] {
		m.Memory.Used.Value = min(0.92, m.Memory.Used.Value+0.15)
	}
	c := &s.chores[i]
	if s.now >= c.until {
		if !s.dice.chance(s.SampleEvery.Seconds() / choreEvery.Seconds()) {
			return
		}
		*c = chore{pick(s.dice, topics.CauseCPU, topics.CauseIO, topics.CauseNetwork), s.now + seconds(s.dice.scale(span{10, 180}))}
	}
	p := topics.Process{Name: "chore", PID: 7300, User: "root", CPU: s.share(0.01), Memory: s.share(0.01)}
	switch c.uses {
	case topics.CauseCPU:
		p.CPU = s.share(min(0.3, max(0.02, 1-m.CPU.Usage.Value)))
		m.CPU.Usage = s.share(m.CPU.Usage.Value + p.CPU.Value)
	case topics.CauseIO:
		d := &m.IO.Disks[0]
		p.IORate = s.about(50 * mib)
		d.Busy, d.WriteRate.Value = s.share(d.Busy.Value+0.6), d.WriteRate.Value+p.IORate.Value
	default:
		m.Network.Links[0].OutRate, m.Network.Retransmits = s.about(400*mib), s.rough(3e-3)
		return // no pressure, so no process is listed
	}
	m.Processes = append(m.Processes, p)
}
