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
	members []peer // nearest in time first
	chosen  []peer // those that make the reference
	timings []timing
}

// peer is an attempt on another node, set in the place of the one under test.
type peer struct {
	*attempt
	roomier  float64 // how many times less crowded its node was
	crowding float64 // how much longer it would have taken in that one's crowd
	seconds  float64 // its time in that crowd, and with that one's input if that is larger
}

func (p peer) timing() timing { return timing{p.seconds, p.Status == done} }

// gather collects the attempts of a's stage on other nodes that began nearest
// in time to it. Crowd and input size only ever excuse a: a node with few slots
// or a small task is not expected to be quicker for it.
func (c *cohort) gather(a *attempt, contention float64) {
	c.members = c.members[:0]
	if a.node.alone {
		for _, class := range a.class.stage.Classes {
			c.gatherFrom(class, a)
		}
		slices.SortStableFunc(c.members, func(x, y peer) int {
			return cmp.Compare(math.Abs(x.Since-a.Since), math.Abs(y.Since-a.Since))
		})
	} else {
		c.gatherFrom(a.class, a)
	}
	for i := range c.members {
		p := &c.members[i]
		if p.roomier = a.Crowd / p.Crowd; p.node.cores > a.node.cores && a.node.cores > 0 {
			p.roomier *= p.node.cores / a.node.cores
		}
		if p.crowding = 1; p.roomier > 1.01 {
			p.crowding = math.Pow(p.roomier, contention)
		}
		if p.seconds = p.Needs * p.crowding; a.Bytes > p.Bytes && p.Bytes > 0 {
			p.seconds *= float64(a.Bytes) / float64(p.Bytes)
		}
	}
}

func (c *cohort) gatherFrom(class *class, a *attempt) {
	all := class.Attempts
	after, _ := slices.BinarySearchFunc(all, a.Seq, func(x *attempt, seq uint64) int { return cmp.Compare(x.Seq, seq) })
	before, useful := after-1, 0
	for seen := 0; useful < cohortSize && seen < 8*cohortSize && (before >= 0 || after < len(all)); seen++ {
		var other *attempt
		if after == len(all) || (before >= 0 && a.Since-all[before].Since < all[after].Since-a.Since) {
			other, before = all[before], before-1
		} else {
			other, after = all[after], after+1
		}
		if other.node == a.node || other.node.Slow {
			continue
		}
		c.members = append(c.members, peer{attempt: other})
		if other.Vouched && other.Status == done {
			useful++
		}
	}
}

// choose picks the vouched-for peers: those on nodes as crowded as the tested one, if
// there are enough. It reports whether they make a reference.
func (c *cohort) choose() bool {
	const enough = 8
	alike := func(p peer) bool { return p.roomier < likeCrowd && p.roomier > 1/likeCrowd }
	finished, finishedAlike := 0, 0
	for _, p := range c.members {
		if p.Vouched && p.Status == done {
			finished++
			if alike(p) {
				finishedAlike++
			}
		}
	}
	c.chosen = c.chosen[:0]
	for _, p := range c.members {
		if p.Vouched && (finishedAlike < enough || alike(p)) {
			c.chosen = append(c.chosen, p)
		}
	}
	return finished >= minPeers
}

// reference returns what the task should take, going by the chosen peers.
func (c *cohort) reference() curve {
	c.timings = c.timings[:0]
	for _, p := range c.chosen {
		c.timings = append(c.timings, p.timing())
	}
	return newCurve(c.timings)
}

// witness returns the time of the quickest peers that began about when a did,
// vouched for or not. If the whole cluster slows down, nobody is quicker than a.
// Until one of them has finished, it returns the least that they need, and false.
func (c *cohort) witness(a *attempt, typical float64) (float64, bool) {
	const quickest, earlier, later = 0.15, 0.15, 1.0 // the last two in typical tasks
	c.timings = c.timings[:0]
	for _, p := range c.members {
		if lead := a.Since - p.Since; lead < typical*earlier && -lead < typical*later {
			c.timings = append(c.timings, p.timing())
		}
	}
	return newCurve(c.timings).quantile(quickest)
}
