package detect

import (
	"math"
	"slices"
)

// This file decides which attempts may serve as a reference for other nodes.
// It must do so before any node is judged, and even if most nodes are slow.

// skewed is the log of a gap that is more likely data than anything about the node.
const skewed = 0.7

// bounds are the times past which an attempt of a class is long. They are zero
// until enough attempts have finished.
type bounds struct {
	Time   float64
	Shared float64 // for the time divided by the crowd

	// Scatter sums the gaps, in log time, between Pairs of attempts on one node.
	// Slow nodes leave it as it is, since they slow both of a pair.
	Scatter, Pairs float64
	// ByNode is set when times differ far more between nodes than on one. Long
	// peers are then more slow nodes, and no sign of skew.
	ByNode bool
}

// pair notes the gap between two attempts that finished on one node.
func (b *bounds) pair(a, other *attempt) {
	b.Scatter += min(math.Abs(math.Log(a.Needs/other.Needs)), skewed)
	b.Pairs++
}

// within is the standard deviation of log time on one node.
func (b *bounds) within() float64 { return b.Scatter / b.Pairs * math.Sqrt(math.Pi) / 2 }

// renew reads the latest finished attempts.
func (b *bounds) renew(attempts []*attempt) {
	const sample = 48
	var timeSpace, sharedSpace [sample]float64
	times, shared := timeSpace[:0], sharedSpace[:0]
	for _, a := range slices.Backward(attempts) {
		if a.Status == done {
			times, shared = append(times, a.Needs), append(shared, a.Needs/a.Sure)
			if len(times) == sample {
				break
			}
		}
	}
	if len(times) >= minPeers {
		b.Time, b.Shared = b.of(times), b.of(shared)
	}
	const enoughPairs, farMore = 20, 1.6
	b.ByNode = b.Pairs >= enoughPairs && min(middleSpread(times), middleSpread(shared)) > farMore*max(b.within(), leastSpread)
}

// middleSpread estimates the standard deviation of log time from the quartiles of sorted times.
func middleSpread(times []float64) float64 {
	return math.Log(times[len(times)*3/4]/times[len(times)/4]) / 1.349
}

// of returns a time that about nine healthy attempts in ten stay under. It reads
// only the quickest third, and what attempts on one node differ by.
func (b *bounds) of(times []float64) float64 {
	const least, enoughPairs, deviations = 1.3, 4, 2.5
	slices.Sort(times)
	low, third := times[len(times)*15/100], times[len(times)*3/10]
	step := third / low
	bound := third * max(least, step*step*step)
	if b.Pairs >= enoughPairs {
		bound = min(bound, max(low*math.Exp(deviations*b.within()), 1.4*low, 1.1*third))
	}
	return bound
}

// long reports whether an attempt is past its bounds both as a task and as a
// share of its node.
func (b *bounds) long(a *attempt) bool {
	return b.Time > 0 && a.Needs > b.Time && a.Needs/a.Crowd > b.Shared
}

// vouch marks the attempts whose neighbours in time on this node are not long.
// An attempt's own length plays no part, so a big task counts as fully as a
// small one and skew stays in the reference, while a slow node drops out of it.
func (n *node) vouch() {
	const neighbourhood = 2 * longWindow
	recent := n.recent[max(len(n.recent)-neighbourhood, 0):]
	var before [neighbourhood]neighbours
	var side neighbours
	for i, a := range recent {
		before[i] = side
		side.push(a)
	}
	side = neighbours{}
	for i, a := range slices.Backward(recent) {
		a.Vouched = 3*(before[i].long()+side.long()) < max(before[i].all()+side.all(), 1)
		side.push(a)
	}
}

// neighbours are the two nearest attempts on one side whose length is known.
// The nearer one counts double.
type neighbours [2]struct{ known, long uint8 }

func (s *neighbours) push(a *attempt) {
	switch {
	case a.Long:
		s[1], s[0].known, s[0].long = s[0], 1, 1
	case a.Status == done:
		s[1], s[0].known, s[0].long = s[0], 1, 0
	}
}

func (s *neighbours) long() uint8 { return 2*s[0].long + s[1].long }
func (s *neighbours) all() uint8  { return 2*s[0].known + s[1].known }
