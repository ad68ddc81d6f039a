// Package history reads the records that a job leaves behind. They tell of
// attempts out of order, so each is read whole and then put on a timeline.
package history

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"laggard/topics"
)

// Attempt is all that a record tells of one attempt.
type Attempt struct {
	Stage, Task, ID, Host string
	Start                 time.Time     // zero if it never ran
	End                   time.Time     // zero if it was still running
	Outcome               topics.Action // empty if it was still running
	Reason                topics.Reason
	InputBytes            int64

	Executor, FetchFrom        string
	CPUTime, GCTime, FetchWait time.Duration
	SpilledBytes               int64

	Reduce, Waits bool
	Released      time.Time // zero if it never was
}

// Loss is the scheduler giving up on a host.
type Loss struct {
	Host string
	Time time.Time
}

// Job is one source's attempts.
type Job struct {
	Source, ID string
	Attempts   []Attempt
	Losses     []Loss
	// Name, User and Queue are empty if the record does not tell.
	Name, User, Queue string
}

// describe adds to an attempt's start what is known of the job.
func (j *Job) describe(e *topics.TaskEvent) {
	if e.Action == topics.Started {
		e.JobName, e.User, e.Queue = topics.Label(j.Name), topics.Label(j.User), topics.Label(j.Queue)
	}
}

// AwaitMaps marks the reduces that began before every map had succeeded. maps
// is the number of map tasks, if the record states it.
func (j *Job) AwaitMaps(maps int) {
	done := map[string]time.Time{}
	for _, a := range j.Attempts {
		if at := done[a.Task]; !a.Reduce && a.Outcome == topics.Succeeded && a.End.After(at) {
			done[a.Task] = a.End
		} else if !a.Reduce {
			done[a.Task] = at
		}
	}
	var last time.Time
	complete := len(done) >= maps
	for _, at := range done {
		complete = complete && !at.IsZero()
		if at.After(last) {
			last = at
		}
	}
	for i := range j.Attempts {
		if a := &j.Attempts[i]; a.Reduce && !a.Start.IsZero() {
			a.Waits = !complete || a.Start.Before(last)
			if a.Waits && complete && (a.Outcome == "" || !a.End.Before(last)) {
				a.Released = last
			}
		}
	}
}

// A moment is an event in a tenth of the memory.
type moment struct {
	at     time.Time
	action topics.Action
	index  int // into Losses for NodeLost, else into Attempts
}

func (j *Job) moments() []moment {
	all := make([]moment, 0, 2*len(j.Attempts))
	for i, a := range j.Attempts {
		ran := !a.Start.IsZero()
		if a.Host == "" || !ran && (a.Outcome != topics.Failed || a.End.IsZero()) {
			continue
		}
		if ran {
			all = append(all, moment{a.Start, topics.Started, i})
		}
		if ran && !a.Released.IsZero() {
			all = append(all, moment{a.Released, topics.Released, i})
		}
		if a.Outcome != "" {
			all = append(all, moment{slices.MaxFunc([]time.Time{a.Start, a.End}, time.Time.Compare), a.Outcome, i})
		}
	}
	for i, l := range j.Losses {
		if l.Host != "" && !l.Time.IsZero() {
			all = append(all, moment{l.Time, topics.NodeLost, i})
		}
	}
	slices.SortStableFunc(all, func(a, b moment) int { return a.at.Compare(b.at) })
	return all
}

// Events yields the job in time order, whatever the order of its attempts, and
// then its end. A job without attempts yields nothing.
func (j *Job) Events() iter.Seq[topics.TaskEvent] {
	return func(yield func(topics.TaskEvent) bool) {
		slices.SortFunc(j.Attempts, func(a, b Attempt) int {
			return cmp.Or(a.Start.Compare(b.Start), strings.Compare(a.ID, b.ID))
		})
		all := j.moments()
		if len(all) == 0 {
			return
		}
		for _, m := range append(all, moment{at: all[len(all)-1].at, action: topics.SourceEnded}) {
			if !yield(j.event(m)) {
				return
			}
		}
	}
}

func (j *Job) event(m moment) topics.TaskEvent {
	e := topics.TaskEvent{Time: m.at.UTC(), Action: m.action, Source: j.Source, Job: j.ID}
	if m.action == topics.NodeLost {
		e.Host = j.Losses[m.index].Host
	} else if m.action != topics.SourceEnded {
		j.Attempts[m.index].fill(&e)
	}
	j.describe(&e)
	return e
}

// fill adds what is known of the attempt by the time of e's action.
func (a *Attempt) fill(e *topics.TaskEvent) {
	e.Stage, e.Task, e.Attempt, e.Host = a.Stage, a.Task, a.ID, a.Host
	e.Start, e.Reduce, e.Waits, e.InputBytes = a.Start.UTC(), a.Reduce, a.Waits, max(a.InputBytes, 0)
	e.Executor = a.Executor
	if e.Action.Ends() {
		e.CPUTime, e.GCTime, e.FetchWait = max(a.CPUTime, 0), max(a.GCTime, 0), max(a.FetchWait, 0)
		e.SpilledBytes = max(a.SpilledBytes, 0)
	}
	if e.Action == topics.Failed || e.Action == topics.Killed {
		e.Reason, e.FetchFrom = a.Reason, a.FetchFrom
	}
}
