package detect

import (
	"slices"

	"laggard/topics"
)

const (
	// longWindow is how many ended attempts a node is judged on, at most.
	longWindow = 40
	// startUp is how long an attempt that waits for input still loads its node:
	// it starts a JVM and fetches what is ready.
	startUp = 15.0
	// A node whose last comparison is older than this is no longer known to be healthy.
	staleAfter = 3600.0
)

// node is a worker and the evidence on it.
type node struct {
	Host  string
	Heard float64 // when an event last named it

	// Share is a clock that runs at 1/n while n attempts are at work here: the
	// time that each would have had if they took turns.
	Share     float64
	Sure      float64 // the same clock, without the attempts that wait
	ShareTime float64 // when Share was last wound
	Working   int
	Slots     int       // the most that have been at work at once
	Starting  []float64 // when each waiting attempt's start-up ends, in order

	Dirty    bool // its evidence has changed since it was last tested
	Outcomes []outcome
	Test     tTest
	Compared float64 // when an attempt of its own was last compared

	Spells    int // slow ones, each soon after the last
	Recovered float64

	Lost, Failing, Slow, Healthy bool
	Failures                     int
	Said                         topics.State

	recent []*attempt // in the order of Seq
	group  string
	cores  float64 // zero if not known
	peers  int
	alone  bool // its group is too small
}

// wind brings the share clock up to now.
func (n *node) wind(now float64) {
	for len(n.Starting) > 0 && n.Starting[0] <= now {
		n.windTo(n.Starting[0])
		n.Starting = n.Starting[1:]
	}
	n.windTo(now)
}

func (n *node) windTo(t float64) {
	if t > n.ShareTime {
		n.Share += (t - n.ShareTime) / float64(max(n.Working+len(n.Starting), 1))
		n.Sure += (t - n.ShareTime) / float64(max(n.Working, 1))
		n.ShareTime = t
	}
}

// drop takes attempts out of the evidence.
func (n *node) drop(gone func(*attempt) bool) {
	n.recent = slices.DeleteFunc(n.recent, func(a *attempt) bool {
		a.Recent = !gone(a)
		return !a.Recent
	})
}

// trim keeps the running attempts and the long window.
func (n *node) trim() {
	extra := len(n.recent) - n.Working - longWindow
	n.drop(func(a *attempt) bool {
		if a.Status == running {
			return false
		}
		extra--
		return extra >= 0
	})
}

func (n *node) state(now float64) topics.State {
	switch {
	case n.Lost:
		return topics.Lost
	case n.Failing:
		return topics.Failing
	case n.Slow:
		return topics.Slow
	case n.Healthy && now-n.Compared < staleAfter:
		return topics.Healthy
	default:
		return topics.Unknown
	}
}

func (n *node) verdict(now float64) topics.Verdict {
	state, t := n.state(now), n.Test
	v := topics.Verdict{
		Host: n.Host, State: state, Changed: state != n.Said, Suspect: state.Faulty() || t.suspect(),
		Count: t.Count, Expected: t.Count * t.Slowdown, Score: t.Score, Threshold: t.Threshold, Slowdown: t.Slowdown,
		Failures: n.Failures, Peers: n.peers, Group: n.group, Fallback: n.alone,
	}
	n.Said = state
	return v
}
