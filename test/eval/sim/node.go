package sim

import (
	"fmt"
	"math"
	"time"
)

// node is a worker. Its working attempts advance at rates that change only
// between a call of settle and one of plan.
type node struct {
	name         string
	slots, cores int
	speed        float64
	old          bool
	up           bool // it reports, and counts towards node-hours
	open         bool // it takes new attempts
	parked       int  // free slots that are withheld while it is not open

	attempts []*attempt
	working  int // the attempts that do not wait for input

	fault *fault
	slow  float64 // how many times slower its fault makes it just now

	hiccup    hiccup
	held      float64 // the hiccup's slowdown
	changedAt time.Duration

	healthyRate float64 // seconds of work per second, for each attempt
	settledAt   time.Duration
	dueAt       time.Duration
	onDue       func()
	healthyTime time.Duration
}

func (w *world) addNodes() {
	c := w.Cluster
	for i := range c.Nodes {
		n := &node{
			name: fmt.Sprintf("node%04d", i+1), slots: c.Slots, cores: c.Slots,
			speed: w.dice.noise(nodeSpread), slow: 1, held: 1, old: i < c.OldNodes, up: true, open: true,
		}
		n.onDue = func() { w.finishDue(n) }
		if n.old {
			n.speed /= c.OldRatio
		}
		if c.Hiccups > 0 {
			n.hiccup.drift = c.Drift * w.dice.NormFloat64()
			w.calm(n)
		}
		if c.UnequalSlots {
			n.slots = max(1, c.Slots*pick(w.dice, 1, 2, 4)/2)
		}
		if c.UnequalCores {
			n.cores = n.slots
		}
		w.nodes = append(w.nodes, n)
		if i >= c.Nodes-int(c.Idle*float64(c.Nodes)) {
			continue
		}
		for range n.slots {
			w.free = append(w.free, n)
		}
		if i < int(c.Churn*float64(c.Nodes)) {
			w.churn(n, i%2 == 0)
		}
	}
	w.capacity = max(2, int(w.Work.Load*float64(len(w.free))))
	if c.Slumps {
		w.planSlump()
	}
}

// settle credits n's attempts with their work up to now.
func (w *world) settle(n *node) {
	elapsed := w.now - n.settledAt
	n.settledAt = w.now
	if n.up && !n.fault.active() {
		n.healthyTime += elapsed
	}
	work := elapsed.Seconds() * n.healthyRate
	felt := n.fault.active() && n.slow >= n.fault.feltAt()
	for _, a := range n.attempts {
		if a.waiting {
			continue
		}
		gain := a.gain(work)
		a.done, a.lost = a.done+gain, a.lost+work-gain
		if slow, _ := a.drag(); felt && slow > 1 {
			a.exposed += work
		}
	}
}

// plan sets n's rate, and wakes it when its next attempt is due to end.
func (w *world) plan(n *node) {
	least := math.Inf(1)
	n.working = 0
	for _, a := range n.attempts {
		if !a.waiting {
			n.working++
			least = min(least, a.needs())
		}
	}
	n.dueAt = -1
	if n.working == 0 {
		return
	}
	n.healthyRate = n.speed / w.slump / n.held * math.Pow(float64(n.cores)/float64(n.working), w.Cluster.Contention)
	if !math.IsInf(least, 1) {
		n.dueAt = w.now + max(time.Millisecond, seconds(least/n.healthyRate))
		w.agenda.push(n.dueAt, n.onDue)
	}
}

func (w *world) finishDue(n *node) {
	if n.dueAt != w.now {
		return // its rate has changed since
	}
	w.settle(n)
	for _, a := range n.attempts {
		if !a.waiting && a.done >= a.endsAt {
			w.finish(a)
			return
		}
	}
	w.plan(n)
}

// churn has n leave gracefully and come back, for as long as the run lasts.
func (w *world) churn(n *node, present bool) {
	n.open, n.up = present, present || len(n.attempts) > 0
	for ; present && n.parked > 0; n.parked-- {
		w.free = append(w.free, n)
	}
	w.after(seconds(w.dice.within(span{300, 1800})), func() {
		w.settle(n)
		w.churn(n, !present)
	})
}

// planSlump slows all nodes alike, as a struggling NameNode or core switch does.
func (w *world) planSlump() {
	w.after(seconds(w.dice.within(span{240, 900})), func() {
		if w.slump > 1 {
			w.slump = 1
		} else {
			w.slump = w.dice.within(span{1.5, 4})
		}
		for _, n := range w.nodes {
			w.settle(n)
			w.plan(n)
		}
		w.planSlump()
	})
}
