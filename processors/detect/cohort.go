package detect

import (
	"cmp"
	"math"
	"slices"
)

const (
	// cohortSize is how many attempts on other nodes one attempt is compared with.
	cohortSize = 40
	// minPeers is the fewest finished attempts that make a reference.
	minPeers = 3
	// resolution is the shortest time that means anything: heartbeats and whole-second stamps blur the rest.
	resolution = 1.0
	// likeCrowd is the ratio within which two nodes are about as crowded.
	likeCrowd = 1.25
)

// cohort finds an attempt's peers. It holds only scratch space.
type cohort struct {
	members []*attempt
	timings []timing
}

// gather collects the attempts of a's stage on other nodes that began nearest
// in time to it, nearest first.
func (c *cohort) gather(a *attempt) {
	c.members = c.members[:0]
	if !a.node.alone {
		c.gatherFrom(a.class, a)
		return
	}
	for _, class := range a.class.stage.Classes {
		c.gatherFrom(class, a)
	}
	slices.SortStableFunc(c.members, func(x, y *attempt) int {
		return cmp.Compare(math.Abs(x.Since-a.Since), math.Abs(y.Since-a.Since))
	})
}

func (c *cohort) gatherFrom(class *class, a *attempt) {
	all := class.Attempts
	after, _ := slices.BinarySearchFunc(all, a.Seq, func(x *attempt, seq uint64) int { return cmp.Compare(x.Seq, seq) })
	before, useful := after-1, 0
	for seen := 0; useful < cohortSize && seen < 8*cohortSize && (before >= 0 || after < len(all)); seen++ {
		var peer *attempt
		if after == len(all) || (before >= 0 && a.Since-all[before].Since < all[after].Since-a.Since) {
			peer, before = all[before], before-1
		} else {
			peer, after = all[after], after+1
		}
		if peer.node == a.node || peer.node.Slow {
			continue
		}
		c.members = append(c.members, peer)
		if peer.Vouched && peer.Status == done {
			useful++
		}
	}
}

// reference returns what a's task should take, going by the vouched-for peers:
// those on nodes as crowded as its own, if there are enough.
func (c *cohort) reference(a *attempt) curve {
	const enough = 8
	alike := func(peer *attempt) bool { return peer.Crowd < a.Crowd*likeCrowd && a.Crowd < peer.Crowd*likeCrowd }
	finished, finishedAlike := 0, 0
	for _, peer := range c.members {
		if peer.Vouched && peer.Status == done {
			finished++
			if alike(peer) {
				finishedAlike++
			}
		}
	}
	if finished < minPeers {
		return nil
	}
	c.timings = c.timings[:0]
	for _, peer := range c.members {
		if peer.Vouched && (finishedAlike < enough || alike(peer)) {
			c.timings = append(c.timings, inPlaceOf(a, peer))
		}
	}
	return newCurve(c.timings)
}

// witness returns the time of the quickest peers that ran when a did, vouched
// for or not. If the whole cluster slows down, nobody is quicker than a.
func (c *cohort) witness(a *attempt, typical float64) float64 {
	const least, quickest = 4, 0.15
	c.timings = c.timings[:0]
	for _, peer := range c.members {
		if len(c.timings) >= least && math.Abs(peer.Since-a.Since) > typical/2 {
			break
		}
		c.timings = append(c.timings, inPlaceOf(a, peer))
	}
	quick, _ := newCurve(c.timings).quantile(quickest)
	return quick
}

// inPlaceOf returns the longest that peer would have taken in a's place. Nobody
// knows whether slots contend, or whether time follows input size, so both are
// assumed whenever that excuses a.
func inPlaceOf(a, peer *attempt) timing {
	scale := max(a.Crowd/peer.Crowd, 1)
	if a.Bytes > peer.Bytes && peer.Bytes > 0 {
		scale *= float64(a.Bytes) / float64(peer.Bytes)
	}
	return timing{seconds: peer.Needs * scale, exact: peer.Status == done}
}
