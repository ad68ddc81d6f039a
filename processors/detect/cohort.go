package detect

import (
	"cmp"
	"math"
	"slices"
)

const (
	// cohortSize is how many attempts on other nodes one attempt is compared with.
	cohortSize = 40
	// mostRunning ends the search for them. In a large stage the nearest all began
	// within moments, and if so many still run, it is too early to compare.
	mostRunning = 64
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
	// unripe is set if it was too early for the last attempt: it is so for its neighbours up to this Seq too.
	unripe uint64
}

// peer is an attempt on another node, set in the place of the one under test.
type peer struct {
	*attempt
	roomier  float64 // how many times less crowded its node was
	crowding float64 // how many times longer it would have taken in that one's crowd
	seconds  float64 // its time in that crowd, and with that one's input if that is larger
}

func (p *peer) timing() timing { return timingOf(p.seconds, p.Status == done) }

// gather collects the attempts of a's stage on other nodes that began nearest
// in time to it. It reports whether enough of them have finished.
func (c *cohort) gather(a *attempt) bool {
	c.members = c.members[:0]
	if !a.node.alone {
		return c.gatherFrom(a.class, a) >= minPeers
	}
	useful := 0
	for _, class := range a.class.stage.Classes {
		useful += c.gatherFrom(class, a)
	}
	slices.SortStableFunc(c.members, func(x, y peer) int {
		return cmp.Compare(math.Abs(x.Since-a.Since), math.Abs(y.Since-a.Since))
	})
	return useful >= minPeers
}

// gatherFrom returns how many finished peers it found that are vouched for.
func (c *cohort) gatherFrom(class *class, a *attempt) (useful int) {
	all := class.Attempts
	after, _ := slices.BinarySearchFunc(all, a.Seq, func(x *attempt, seq uint64) int { return cmp.Compare(x.Seq, seq) })
	before, unfinished := after-1, 0
	for seen := 0; useful < cohortSize && unfinished < mostRunning && seen < 8*cohortSize && (before >= 0 || after < len(all)); seen++ {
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
		switch {
		case other.Vouched && other.Status == done:
			useful++
		case other.Vouched && other.Status == running:
			unfinished++
		}
	}
	if unfinished == mostRunning && useful < mostRunning/3 {
		c.unripe = all[max(after-1-mostRunning/4, 0)].Seq
		return 0
	}
	return useful
}

// price sets each peer in a's place: in its crowd, and with its input if that is
// larger. A small task is not expected to be quicker for it.
func (c *cohort) price(a *attempt, shared *contention) {
	least, most := shared.least(), shared.most()
	for i := range c.members {
		p := &c.members[i]
		if p.roomier = a.Crowd / p.Sure; p.node.cores > a.node.cores && a.node.cores > 0 {
			p.roomier *= p.node.cores / a.node.cores
		}
		if p.crowding = crowding(p.roomier, most); p.roomier < 1 {
			// A node with fewer slots may well have fewer cores too.
			slots := float64(max(a.node.Slots, 1)) / float64(max(p.node.Slots, a.node.Slots, 1))
			p.crowding = 1 / crowding(slots/p.roomier, least)
		}
		if p.seconds = (p.Needs + p.headStart(a)) * p.crowding; a.Bytes > p.Bytes && p.Bytes > 0 {
			p.seconds *= float64(a.Bytes) / float64(p.Bytes)
		}
	}
}

// headStart is the work that p may have done, and a not, while they waited for
// input: a reduce starts its JVM and fetches, which is about a third of the rest.
func (p *peer) headStart(a *attempt) float64 {
	if p.Waited <= a.Waited {
		return 0
	}
	return max(min(p.Waited, startUp+p.Needs/2)-a.Waited, 0)
}

// choose picks the vouched-for peers: those on nodes as crowded as the tested one, if
// there are enough.
func (c *cohort) choose() {
	const enough = 8
	alike := func(p peer) bool { return p.roomier < likeCrowd && p.roomier > 1/likeCrowd }
	finishedAlike := 0
	for _, p := range c.members {
		if p.Vouched && p.Status == done && alike(p) {
			finishedAlike++
		}
	}
	c.chosen = c.chosen[:0]
	for _, p := range c.members {
		if p.Vouched && (finishedAlike < enough || alike(p)) {
			c.chosen = append(c.chosen, p)
		}
	}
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
	const quickest, earlier, later, around = 0.15, 0.15, 1.0, 2.0 // the last three in typical tasks
	c.timings = c.timings[:0]
	near, troubled := 0, 0
	for _, p := range c.members {
		lead := (a.Since - p.Since) / typical
		if lead < earlier && -lead < later {
			c.timings = append(c.timings, p.timing())
		}
		if math.Abs(lead) < around {
			if near++; !p.Vouched {
				troubled++
			}
		}
	}
	// A file's last block is quick on any node. So for each fifth of the peers that
	// look slow themselves, one more of the quickest is put down to that.
	const fifths, mostDoubted = 5, 3
	return newCurve(c.timings).doubt(min(fifths*troubled/max(near, 1), mostDoubted)).quantile(quickest)
}
