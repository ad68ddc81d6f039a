package detect

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"laggard/topics"
)

// judge runs the default method over one window. Without task events nothing
// is tested again, so idle time neither convicts a node nor clears it.
func (l *ledger) judge(end time.Time, events []topics.TaskEvent) []topics.Verdict {
	now := seconds(end)
	l.forget(now)
	l.admit(events)
	for i := range events {
		l.record(&events[i])
	}
	if slices.ContainsFunc(events, func(e topics.TaskEvent) bool { return e.Action != topics.Heartbeat }) {
		l.measure()
		l.weigh(now)
	}
	verdicts := make([]topics.Verdict, len(l.sorted))
	for i, n := range l.sorted {
		verdicts[i] = n.verdict(now)
	}
	return verdicts
}

// admit adds the nodes that events name, and sorts all nodes into groups.
func (l *ledger) admit(events []topics.TaskEvent) {
	for i := range events {
		if host := events[i].Host; host != "" && l.Nodes[host] == nil {
			l.Nodes[host], l.sorted = &node{Host: host}, nil
		}
	}
	if l.sorted != nil && !l.groups.changed {
		return
	}
	l.sorted = slices.SortedFunc(maps.Values(l.Nodes), func(a, b *node) int { return cmp.Compare(a.Host, b.Host) })
	l.groups.changed = false
	clear(l.thresholds[:])
	sizes := map[string]int{}
	for _, n := range l.sorted {
		n.group, n.cores = l.groups.of(n.Host), l.groups.hardware[n.Host].Cores
		sizes[n.group]++
	}
	for _, n := range l.sorted {
		n.peers, n.alone = sizes[n.group]-1, sizes[n.group] < min(minGroup, len(l.sorted))
		if n.alone {
			n.peers = len(l.sorted) - 1
		}
	}
}

// measure times the running attempts of each source that spoke.
func (l *ledger) measure() {
	for _, s := range l.Sources {
		if !s.Spoke {
			continue
		}
		for _, st := range s.Stages {
			for _, c := range st.Classes {
				if c.finished {
					c.settle()
					c.finished = false
				}
			}
		}
	}
	for _, n := range l.sorted {
		for _, a := range n.recent {
			if (a.Status != running && a.Cmp.Peers > 0) || !a.live() {
				continue
			}
			if a.Status == running {
				n.wind(a.class.source.Heard)
				a.measure(a.class.source.Heard)
			}
			long := a.class.Bounds.long(a)
			n.Dirty = n.Dirty || long || long != a.Long || a.Cmp.Peers > 0 || a.Status == done
			a.Long = long
		}
		if n.Dirty {
			n.vouch()
		}
	}
}

// weigh compares new attempts with their peers, and then tests their nodes.
func (l *ledger) weigh(now float64) {
	for _, c := range l.due() {
		slices.SortFunc(c.due, bySeq)
		l.cohort.unripe = 0
		for _, a := range c.due {
			if a.Seq > l.cohort.unripe || a.Cmp.Peers > 0 || a.Outrun > 0 || a.node.alone {
				l.renew(a, now)
			}
		}
		c.due = nil
	}
	for _, n := range l.sorted {
		if !n.Dirty {
			continue
		}
		// Early comparisons had fewer peers to go by. Only a suspect is worth redoing them for.
		if n.Test = l.test(n); n.Test.suspect() {
			for _, a := range n.recent {
				if a.live() {
					l.renew(a, now)
				}
			}
			n.Test = l.test(n)
		}
	}
	for _, n := range l.sorted {
		if !n.Dirty {
			continue
		}
		l.learnFrom(n)
		l.judgeSpeed(n, now)
		judgeFailures(n, l.alpha())
		n.trim()
		n.Dirty = false
	}
	for id, s := range l.Sources {
		if s.Spoke = false; s.Ended {
			l.dropSource(id)
		}
	}
}

// due returns the classes that have attempts to compare. Neighbours in a class
// share their peers, so taking them in turn keeps those in the CPU's cache.
func (l *ledger) due() (classes []*class) {
	for _, n := range l.sorted {
		if !n.Dirty {
			continue
		}
		for _, a := range n.recent {
			if a.due() && a.live() {
				if a.class.due = append(a.class.due, a); len(a.class.due) == 1 {
					classes = append(classes, a.class)
				}
			}
		}
	}
	return classes
}

func (l *ledger) renew(a *attempt, now float64) {
	if a.Cmp = l.compare(a); a.Cmp.Peers > 0 {
		a.node.Compared = now
	}
}

// learnFrom adds an attempt to the cluster's experience once two later ones
// have finished on its node, so that it is known whether it stood alone.
func (l *ledger) learnFrom(n *node) {
	later := 0
	for _, a := range slices.Backward(n.recent) {
		if later >= 2 && a.Status != running && !a.Tallied && (a.Cmp.Peers > 0 || a.Status == cut) {
			a.Tallied = true
			switch {
			case !a.Vouched || a.Cmp.Peers == 0 || n.Slow:
			case a.Reduce:
				l.Reduces.add(a.Cmp)
			default:
				l.Experience.add(a.Cmp)
			}
		}
		if a.Status == done {
			later++
		}
	}
}
