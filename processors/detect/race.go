package detect

import (
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"laggard/topics"
)

// A long attempt may only have had more data. If another node then did the very
// same task in far less time, it had not.

// raceSettles is the longest time from a task's success to the kill of its other attempts.
const raceSettles = 15

// win is a task's success.
type win struct {
	Task               uint64 // its name would take more memory than all the rest
	Host               string
	At, Seconds, Crowd float64
}

func taskHash(e *topics.TaskEvent) uint64 {
	return xxhash.Sum64String(e.Job + "/" + e.Stage + "/" + e.Task)
}

// noteWin remembers a success for as long as a loser may be named.
func (s *source) noteWin(e *topics.TaskEvent, a *attempt) {
	for len(s.Wins) > 0 && s.Wins[0].At < s.Heard-raceSettles {
		s.Wins = s.Wins[1:]
	}
	if a.Waited == 0 { // or its time would leave out what it did while it waited
		s.Wins = append(s.Wins, win{taskHash(e), a.Host, s.Heard, a.Needs, a.Sure})
	}
}

// outrun returns the log of how many times longer a needed than the attempt that
// beat it, or zero if that is not known.
func (l *ledger) outrun(e *topics.TaskEvent, a *attempt, s *source) float64 {
	task := taskHash(e)
	i := slices.IndexFunc(s.Wins, func(w win) bool { return w.Task == task })
	if i < 0 {
		return 0
	}
	w := s.Wins[i]
	winner := l.Nodes[w.Host]
	if winner == nil || winner == a.node || winner.group != a.node.group {
		return 0
	}
	return max(math.Log(a.Needs/(w.Seconds*crowding(a.Crowd/w.Crowd, l.Contention.most())+resolution)), 0)
}

// withRace adds a lost race to what the cohort says. It needs no cohort, but
// cannot put an attempt further behind than one does.
func (a *attempt) withRace(c comparison) comparison {
	const telling, luck = 0.2, 0.1 // the second is the standard deviation of Outrun
	if a.Outrun <= telling {
		return c
	}
	if c.Peers == 0 {
		c = comparison{Peers: 1, Behind: float32(a.Outrun), Spread: 2 * luck, Work: 1}
	}
	c.Score = max(c.Score, float32(min((min(a.Outrun, float64(c.Behind))-tolerance)/luck, mostForOutrun)))
	return c
}
