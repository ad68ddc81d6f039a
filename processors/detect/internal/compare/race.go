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
		j.Wins = j.Wins[1:]
	}
	switch a.Status {
	case track.Done:
		j.Wins = append(j.Wins, win{task, now, a.Took + a.Waited, a.Shared})
	case track.Cut:
		if i := slices.IndexFunc(j.Wins, func(w win) bool { return w.Task == task }); i >= 0 {
			higher := max(math.Log(float64(a.Shared/j.Wins[i].Concurrency)), 0)
			a.Beaten = max(j.Wins[i].Seconds, shortest) * float32(math.Exp(c.Contention.slopes().scale(higher)))
		}
	default:
	}
}
