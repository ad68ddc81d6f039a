package compare

import (
	"math"
	"slices"

	"laggard/processors/detect/internal/track"
	"laggard/processors/internal/digest"
	"laggard/topics"
)

// A long attempt may only have had more data. If another node then did the very
// same task in far less time, it had not.

// raceSettles is the longest time, in seconds, from a task's success to the kill of its other attempts.
const raceSettles = 15

// searchedWins is how many wins a job may have without an index.
const searchedWins = 4096

// win is a task's success. Its names are hashed, or they would take more memory than all the rest.
type win struct {
	Task        uint64  `cbor:"1,keyasint"` // with the class of its node
	At          float64 `cbor:"2,keyasint"`
	Seconds     float32 `cbor:"3,keyasint"`
	Concurrency float32 `cbor:"4,keyasint"`
}

// race remembers a success for as long as a loser may be named, and tells a loser its winner's time.
func (c *Comparer) race(j *Job, e *topics.TaskEvent, a *track.Attempt, class string) {
	now, task := track.Seconds(e), digest.Of(e.Job, e.Stage, e.Task, class)
	for len(j.Wins) > 0 && j.Wins[0].At < now-raceSettles {
		j.forgetWin()
	}
	switch a.Status {
	case track.Done:
		j.addWin(win{task, now, a.Took + a.Waited, a.Shared})
	case track.Cut:
		if w, ok := j.firstWin(task); ok {
			higher := max(math.Log(float64(a.Shared/w.Concurrency)), 0)
			a.Beaten = max(w.Seconds, shortest) * float32(math.Exp(c.Contention.slopes().scale(higher)))
		}
	default:
	}
}

func (j *Job) addWin(w win) {
	if j.Wins = append(j.Wins, w); j.winsOf != nil {
		j.winsOf[w.Task] = append(j.winsOf[w.Task], w)
	}
}

func (j *Job) forgetWin() {
	task := j.Wins[0].Task
	switch j.Wins = j.Wins[1:]; {
	case j.winsOf == nil || len(j.Wins) < searchedWins/2:
		j.winsOf = nil
	case len(j.winsOf[task]) > 1:
		j.winsOf[task] = j.winsOf[task][1:]
	default:
		delete(j.winsOf, task)
	}
}

func (j *Job) firstWin(task uint64) (win, bool) {
	if j.winsOf == nil && len(j.Wins) > searchedWins {
		j.winsOf = map[uint64][]win{}
		for _, w := range j.Wins {
			j.winsOf[w.Task] = append(j.winsOf[w.Task], w)
		}
	}
	wins := j.Wins
	if j.winsOf != nil {
		wins = j.winsOf[task]
	}
	if i := slices.IndexFunc(wins, func(w win) bool { return w.Task == task }); i >= 0 {
		return wins[i], true
	}
	return win{}, false
}
