package detect

import (
	"maps"
	"slices"

	"laggard/topics"
)

// How long each is remembered after it was last heard of, in seconds.
const (
	forgetStage  = 15 * 60
	forgetSource = 6 * 3600
	// A host is gone if it has sent no sample and had no task for so long.
	forgetHost = 24 * 3600
	// One at fault may be silent because of that, and its incident must not lapse over a weekend.
	forgetNode = 7 * 24 * 3600
)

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
	for host, n := range l.Nodes {
		if idle := now - n.Heard; idle > forgetHost && n.Working == 0 {
			if _, sampled := l.groups.heard[host]; idle > forgetNode || (!sampled && !n.state(now).Faulty()) {
				delete(l.Nodes, host)
				l.sorted = nil
			}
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

// forget drops the hardware of hosts that are gone. A node that is still judged
// keeps its own, so that it stays in its group while its shipper is down.
func (g *groups) forget(now float64, judged func(host string) bool) {
	for host, heard := range g.heard {
		if heard == 0 {
			g.heard[host] = now
		} else if now-heard > forgetHost {
			delete(g.heard, host)
		}
	}
	if len(g.hardware) > len(g.heard) {
		maps.DeleteFunc(g.hardware, func(host string, _ topics.Hardware) bool {
			_, sampled := g.heard[host]
			return !sampled && !judged(host)
		})
	}
}

func (l *ledger) judges(host string) bool { return l.Nodes[host] != nil }
