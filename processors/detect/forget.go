package detect

import (
	"maps"
	"slices"

	"laggard/topics"
)

// How long each is remembered after it was last heard of, in seconds.
const (
	forgetSource = 6 * 3600
	// A host is gone if it has sent no sample and had no task for so long.
	forgetHost = 24 * 3600
	// One at fault may be silent because of that, and its incident must not lapse over a weekend.
	forgetNode = 7 * 24 * 3600
)

// sweepEvery is how often, in seconds, the long silences are looked for.
const sweepEvery = 60

// forget drops what has been silent for long, so that memory levels off.
func (c *cluster) forget(now float64) {
	for _, id := range c.overdue(now) {
		switch l := c.Logs[id]; {
		case l.Ended: // it was kept to tell its repeats
			delete(c.Logs, id)
		case now-l.Source.Heard > forgetSource:
			c.end(l)
		default:
			l.Source.SetApart(true, now)
		}
	}
	if now-c.Swept < sweepEvery {
		return
	}
	c.Swept = now
	for host, h := range c.Samples {
		if now-h.Newest > forgetHost {
			delete(c.Samples, host)
			c.arranged = false
		}
	}
	if now-c.heardAll > forgetHost || len(c.newcomers) > 0 {
		c.forgetNodes(now)
	}
}

func (c *cluster) forgetNodes(now float64) {
	c.heardAll = now
	for host, w := range c.Workers {
		if idle := now - w.Heard; idle > forgetHost && w.Clock.Load(now) == 0 {
			if _, sampled := c.groups.heard[host]; idle > forgetNode || (!sampled && c.Samples[host] == nil && !w.Said.Faulty()) {
				delete(c.Workers, host)
				c.arranged = false
				continue
			}
		}
		c.heardAll = min(c.heardAll, w.Heard)
	}
}

// overdue lists, in order, the sources whose silence calls for something.
func (c *cluster) overdue(now float64) (ids []string) {
	for id, l := range c.Logs {
		silence := now - l.Source.Heard
		if (l.Ended && !l.Spoke && silence > mostLate) || (!l.Ended && (silence > forgetSource || (!l.Source.Apart && l.Source.Overdue(c.model, now)))) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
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

func (c *cluster) judges(host string) bool { return c.Workers[host] != nil }
