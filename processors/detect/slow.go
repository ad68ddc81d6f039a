package detect

import (
	"math"
	"slices"
)

const (
	// significance is the chance that one look at a healthy cluster finds a slow
	// node. It is this small because there are 17,000 looks a day.
	significance = 3e-4
	// suspicion is the score from which a node gets a closer look.
	suspicion = 2.5
	// recoveryAttempts in a row at the peers' speed end a slow spell.
	recoveryAttempts = 4
	// A node that is slow again within so many seconds needs more, so that it does not flap.
	relapseWithin = 3600
	// fewAttempts raises the least slowdown for a short window: by a tenth for two
	// attempts. A healthy node has brief spells too.
	fewAttempts = 0.2
)

// tTest is the test of a node's logical count against what its peers would
// have done in the same time, over the window in which it looks worst.
type tTest struct {
	Attempts  int
	Count     float64
	Slowdown  float64
	Score     float64
	Threshold float64
}

func (t tTest) suspect() bool { return t.Score > suspicion }

// test looks over every window of the node's latest attempts, from two up. A
// gross fault shows in a short one, and a mild fault in a long one.
func (l *ledger) test(n *node) tTest {
	var best tTest
	var sum, count float64
	behind, peers, bestPeers := l.scratch[:0], 0, 0
	for _, a := range slices.Backward(n.recent) {
		if a.Cmp.Peers == 0 {
			continue
		}
		behind = append(behind, float64(a.Cmp.Behind))
		sum, count, peers = sum+float64(a.Cmp.Score), count+float64(a.Cmp.Work), peers+a.Cmp.Peers
		if score := sum * l.weight(len(behind)); len(behind) == 2 || (len(behind) > 2 && score > best.Score) {
			best, bestPeers = tTest{Attempts: len(behind), Count: count, Score: score}, peers
		}
	}
	l.scratch = behind
	if best.Attempts > 0 {
		// The median, so that no one task sets the figure.
		window := behind[:best.Attempts]
		slices.Sort(window)
		best.Slowdown = math.Exp(window[(len(window)-1)/2])
		best.Threshold = l.threshold(bestPeers + int(l.Experience.Attempts))
	}
	return best
}

// weight turns the sum of n scores into a window's. It falls a little faster than
// the root of n, since long tails give the scores a small mean of their own.
func (l *ledger) weight(n int) float64 {
	const drift = 0.04
	for size := float64(len(l.weights)); len(l.weights) <= n; size++ {
		l.weights = append(l.weights, math.Pow(size/2, -drift)/math.Sqrt(size))
	}
	return l.weights[n]
}

// threshold corrects for the number of nodes, so that a big cluster raises no
// more false alarms than a small one.
func (l *ledger) threshold(freedom int) float64 {
	freedom = min(freedom, len(l.thresholds)-1)
	if l.thresholds[freedom] == 0 {
		l.thresholds[freedom] = tThreshold(l.alpha(), freedom)
	}
	return l.thresholds[freedom]
}

func (l *ledger) alpha() float64 { return significance / float64(len(l.Nodes)) }

// judgeSpeed moves a node between slow, healthy and neither.
func (l *ledger) judgeSpeed(n *node, now float64) {
	if n.Slow {
		since, ok := n.recovered(l.minSlowdown)
		if !ok {
			return
		}
		// The spell's own attempts would only convict it again.
		n.drop(func(a *attempt) bool { return a.Seq < since })
		n.Slow, n.Test, n.Recovered = false, l.test(n), now
	}
	t := n.Test
	n.Slow = t.Score > t.Threshold && t.Slowdown >= l.minSlowdown*(1+fewAttempts/float64(t.Attempts))
	if n.Slow {
		n.Healthy = false
		if n.Spells++; now-n.Recovered > relapseWithin {
			n.Spells = 1
		}
	} else if !n.Healthy && !t.suspect() {
		_, n.Healthy = cleared(n.recent, 2, 2, math.Log(1.5))
	}
}

// recovered reports whether a slow node's latest attempts show it well again,
// and the first of them. A node that gets no work has not recovered.
func (n *node) recovered(minSlowdown float64) (since uint64, ok bool) {
	const confidence = 3
	return cleared(n.recent, min(recoveryAttempts*n.Spells*n.Spells, longWindow/2), confidence, math.Log(minSlowdown)*0.8)
}

// cleared looks for a run of latest attempts, at least so many, that shows with
// confidence that the node is less than limit behind.
func cleared(recent []*attempt, least int, confidence, limit float64) (since uint64, ok bool) {
	var n, sum, variance float64
	for _, a := range slices.Backward(recent) {
		if a.Cmp.Peers == 0 {
			continue
		}
		// A short split says nothing of its node, so it makes up for little.
		n, sum, variance = n+1, sum+max(float64(a.Cmp.Behind), -float64(a.Cmp.Spread)), variance+float64(a.Cmp.Spread*a.Cmp.Spread)
		if int(n) >= least && (sum+confidence*math.Sqrt(variance))/n < limit {
			return a.Seq, true
		}
		if sum > n*limit && int(n) >= least {
			break
		}
	}
	return 0, false
}
