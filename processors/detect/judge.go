package detect

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"laggard/topics"
)

// How long each is remembered after its last event, in seconds.
const (
	forgetStage  = 15 * 60
	forgetSource = 6 * 3600
	forgetNode   = 7 * 24 * 3600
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
			if a.class == nil || !a.class.source.Spoke {
				continue
			}
			if a.Status == running {
				n.wind(a.class.source.Heard)
				a.measure(a.class.source.Heard)
			}
			if a.Status == running || a.Cmp.Peers == 0 {
				long := a.class.Bounds.long(a)
				n.Dirty = n.Dirty || long || long != a.Long || a.Cmp.Peers > 0 || a.Status == done
				a.Long = long
			}
		}
		if n.Dirty {
			n.vouch()
		}
	}
}

// weigh compares new attempts with their peers, and then tests their nodes.
func (l *ledger) weigh(now float64) {
	for _, n := range l.sorted {
		if !n.Dirty {
			continue
		}
		l.compareAll(n, now, func(a *attempt) bool {
			return (a.Status == running && (a.Long || a.Cmp.Peers > 0)) || (a.Status != running && a.Cmp.Peers == 0 && !a.Tallied)
		})
		// Early comparisons had fewer peers to go by. Only a suspect is worth redoing them for.
		if n.Test.suspect() {
			l.compareAll(n, now, func(*attempt) bool { return true })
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

func (l *ledger) compareAll(n *node, now float64, due func(*attempt) bool) {
	for _, a := range n.recent {
		if a.class != nil && a.class.source.Spoke && due(a) {
			if a.Cmp = l.compare(a); a.Cmp.Peers > 0 {
				n.Compared = now
			}
		}
	}
	n.Test = l.test(n)
}

// learnFrom adds an attempt to the cluster's experience once two later ones
// have finished on its node, so that it is known whether it stood alone.
func (l *ledger) learnFrom(n *node) {
	later := 0
	for _, a := range slices.Backward(n.recent) {
		if later >= 2 && a.Status != running && !a.Tallied && (a.Cmp.Peers > 0 || a.Status == cut) {
			a.Tallied = true
			if a.Vouched && a.Cmp.Peers > 0 && !n.Slow && a.class != nil && !a.class.stage.Reduce {
				l.Experience.add(a.Cmp)
			}
		}
		if a.Status == done {
			later++
		}
	}
}

// forget drops what has been silent for long, so that memory levels off.
func (l *ledger) forget(now float64) {
	for id, s := range l.Sources {
		if now-s.Heard > forgetSource {
			l.endSource(s)
			l.dropSource(id)
			continue
		}
		maps.DeleteFunc(s.Stages, func(_ stageKey, st *stage) bool {
			idle := now-st.Heard > forgetStage && !slices.ContainsFunc(st.Classes, func(c *class) bool { return c.Running > 0 })
			if idle {
				st.release()
			}
			return idle
		})
	}
	for _, n := range l.sorted {
		if now-n.Heard > forgetNode && n.Working == 0 {
			delete(l.Nodes, n.Host)
			delete(l.groups.hardware, n.Host)
			l.sorted = nil
		}
	}
}

func (l *ledger) dropSource(id string) {
	for _, st := range l.Sources[id].Stages {
		st.release()
	}
	delete(l.Sources, id)
}

// release leaves the stage's attempts to their nodes, with their comparisons as they stand.
func (st *stage) release() {
	for _, c := range st.Classes {
		for _, a := range c.Attempts {
			a.class = nil
		}
	}
}
