package compare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// reference is what a wave's typical attempt would have taken a sound peer.
type reference struct {
	time    float64 // a log
	hosts   int     // zero if there is no reference
	waves   int
	settled bool // no peer that still runs can change it

	// These are means over the peers that are no slower, or zero if they do not tell.
	startUp, cpu, gc float64
	sized            bool    // those tell the size of their input
	warmUp           float64 // the most seconds that a new executor may have added
}

// peer is another node's wave, set in the place of the one under test.
type peer struct {
	*typical
	time  float64 // a log, at the tested wave's concurrency, input and wait
	scale float64 // the part of that which is for concurrency
	lane  *lane
	later float64 // how long after the tested wave it began
}

// refer compares a wave with the nearest earlier and the nearest later waves of
// a class, and goes by the slower side. Whatever slows the whole cluster slows
// one of the two sides at least as much.
func (c *Comparer) refer(w *wave, among *class, end, spread float64) reference {
	if among == nil || !c.typicalOf(w).Known {
		return reference{}
	}
	// Waves that began within a tenth of its length count on both sides.
	reach, together := (end-w.Start)/2, (end-w.Start)/10
	at, _ := slices.BinarySearchFunc(among.Waves, w.Seq, func(x *wave, seq uint64) int { return cmp.Compare(x.Seq, seq) })
	c.peers = c.peers[:0]
	c.gather(w, among.Waves, at-1, -1, reach)
	c.gather(w, among.Waves, at, +1, reach)

	r := reference{time: math.Inf(-1), settled: true, waves: len(c.peers)}
	exact := false
	side := func(from, to float64, leastHosts int) {
		if hosts := c.choose(from, to); hosts >= leastHosts && len(c.timings) >= 2 {
			time, known := c.soundTime(spread)
			r.time, r.settled, exact = max(r.time, time), r.settled && known, exact || known
		}
	}
	side(math.Inf(-1), together, 2)
	side(-together, math.Inf(1), 2)
	if !exact {
		side(math.Inf(-1), math.Inf(1), 1)
	}
	if !exact {
		return reference{}
	}
	r.hosts = c.choose(math.Inf(-1), math.Inf(1))
	c.describe(&r)
	r.warmUp = c.warmUp(r.time)
	return r
}

// gather adds the waves on other nodes, from an index outward.
func (c *Comparer) gather(w *wave, waves []*wave, from, step int, reach float64) {
	own, found := c.typicalOf(w), 0
	for i := from; i >= 0 && i < len(waves) && found < c.Model.Peers; i += step {
		other := waves[i]
		if found >= c.Model.NearPeers && math.Abs(other.Start-w.Start) > reach {
			return
		}
		if t := c.typicalOf(other); other.lane != w.lane && t.Known && !t.Beaten {
			p := peer{typical: t, lane: other.lane, later: other.Start - w.Start}
			c.adjust(&p, own)
			c.peers, found = append(c.peers, p), found+1
		}
	}
}

// adjust sets a peer in the tested wave's place. A small task is not expected to be quicker for it.
func (c *Comparer) adjust(p *peer, own *typical) {
	higher := float64(own.Concurrency - p.Concurrency)
	if higher < 0 { // a node with fewer slots may well have fewer cores too
		higher = min(higher+float64(max(p.Slots-own.Slots, 0)), 0)
	}
	p.time, p.scale = float64(p.Time), c.slopes.scale(higher)
	if p.Waited > own.Waited { // it may have fetched all the while
		p.time = math.Log(math.Exp(p.time) + float64(p.Waited-own.Waited))
	}
	if p.time += p.scale; p.Input > 0 && own.Input > p.Input {
		p.time += float64(own.Input - p.Input)
	}
}

// choose takes the timings of the peers that began in a span, and counts their hosts.
func (c *Comparer) choose(from, to float64) (hosts int) {
	c.timings = c.timings[:0]
	c.searches++
	for i := range c.peers {
		if p := &c.peers[i]; p.later >= from && p.later <= to {
			c.timings = append(c.timings, timing{float32(p.time), p.Exact, uint32(i)})
			if p.lane.mark != c.searches {
				p.lane.mark, hosts = c.searches, hosts+1
			}
		}
	}
	return hosts
}

// soundTime returns the median of the sound nodes among the chosen peers. If most
// are slow that is not their median, so it is also worked out from their lower
// quantile and the stage's spread. If too few have finished, it is a lower bound.
func (c *Comparer) soundTime(spread float64) (time float64, exact bool) {
	times := newCurve(c.timings)
	// A file's last block is quick on any node, so the quickest alone does not count.
	_, quick := times.quantile(max(c.Model.Quantile, 1/float64(len(times))))
	if !quick.exact {
		return float64(quick.time), false
	}
	time = float64(quick.time) - distuv.UnitNormal.Quantile(c.Model.Quantile)*spread
	if low, high := times.quantile(0.5); high.exact {
		time = min(time, float64(low.time+high.time)/2)
	}
	return time, true
}

func (c *Comparer) describe(r *reference) {
	var all, started, counted float64
	for i := range c.peers {
		p := &c.peers[i]
		if !p.Exact || p.time > r.time+c.Model.Luck {
			continue
		}
		all, r.gc, r.sized = all+1, r.gc+float64(p.GC), r.sized || p.Input > 0
		if p.StartUp > 0 { // reports come on a timer, so an emptier node need not send its first sooner
			started, r.startUp = started+1, r.startUp+float64(p.StartUp)*math.Exp(max(p.scale, 0))
		}
		if p.CPU > 0 {
			counted, r.cpu = counted+1, r.cpu+float64(p.CPU)
		}
	}
	r.gc, r.startUp, r.cpu = r.gc/max(all, 1), r.startUp/max(started, 1), r.cpu/max(counted, 1)
}

// warmUp returns the most that a new executor cost any peer, if a few have been through that.
func (c *Comparer) warmUp(reference float64) float64 {
	cold, slowest := 0, reference
	for i := range c.peers {
		if p := &c.peers[i]; p.Cold {
			if slowest = max(slowest, p.time); p.Exact {
				cold++
			}
		}
	}
	if cold < 2 {
		return c.Model.WarmUp
	}
	return min(math.Exp(slowest)-math.Exp(reference), c.Model.WarmUp)
}
