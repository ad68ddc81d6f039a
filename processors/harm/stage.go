package harm

import (
	"maps"
	"slices"
	"time"

	"laggard/processors/detect"
	"laggard/processors/internal/digest"
	"laggard/topics"
)

const (
	// keptEnds is how many speculative copies can finish a stage for a slow node, and the delay still be seen whole.
	keptEnds = 8
	// forgetStage is for a stage whose log has stopped with attempts running.
	forgetStage = 6 * time.Hour
)

// stage is kept until its last attempt ends, to see whom it waited for.
type stage struct {
	Job     string    `cbor:"1,keyasint"`
	Source  string    `cbor:"2,keyasint"`
	Running int       `cbor:"3,keyasint"`
	Heard   time.Time `cbor:"4,keyasint"`
	// Ends are its latest successes. Of several in a row on one host, only the last is kept.
	Ends []end `cbor:"5,keyasint"`
}

type end struct {
	Host  string    `cbor:"1,keyasint"`
	Task  string    `cbor:"2,keyasint"`
	Start time.Time `cbor:"5,keyasint"`
	At    time.Time `cbor:"3,keyasint"`
	// Due is when a sound peer would have been done with its wave, or zero.
	Due time.Time `cbor:"4,keyasint"`
}

func (l *Ledger) follow(e *topics.TaskEvent) {
	if e.Action == topics.SourceEnded {
		maps.DeleteFunc(l.Stages, func(_ uint64, s *stage) bool { return s.Source == e.Source && s.Running > 0 })
	}
	if e.Action != topics.Started && (!e.Action.Ends() || e.Start.IsZero()) {
		return
	}
	key := digest.Of(e.Job, e.Stage)
	s := l.Stages[key]
	if s == nil {
		if l.Stages == nil {
			l.Stages = map[uint64]*stage{}
		}
		s = &stage{Job: e.Job}
		l.Stages[key] = s
	}
	if s.Source, s.Heard = e.Source, e.Time; e.Action == topics.Started {
		s.Running++
		return
	}
	s.Running--
	switch {
	case e.Action == topics.Succeeded:
		if n := len(s.Ends); n > 0 && s.Ends[n-1].Host == e.Host {
			s.Ends = s.Ends[:n-1]
		}
		s.Ends = append(slices.Delete(s.Ends, 0, max(len(s.Ends)+1-keptEnds, 0)), end{Host: e.Host, Task: e.Task, Start: e.Start, At: e.Time})
	case e.Reason == topics.LostRace:
		s.lostRace(e)
	}
}

// lostRace gives a task's end to the node of its slowest attempt, since a copy only stood in for that.
func (s *stage) lostRace(e *topics.TaskEvent) {
	if i := slices.IndexFunc(s.Ends, func(x end) bool { return x.Task == e.Task }); i >= 0 && e.Start.Before(s.Ends[i].Start) {
		s.Ends[i].Host, s.Ends[i].Due = e.Host, time.Time{}
	}
}

// expect notes when a sound peer would have ended the wave that has finished last.
func (l *Ledger) expect(w *detect.Wave) {
	s := l.Stages[digest.Of(w.Job, w.Stage)]
	if s == nil || len(s.Ends) == 0 || s.Ends[len(s.Ends)-1].Host != w.Host {
		return
	}
	last := &s.Ends[len(s.Ends)-1]
	for i := range w.Attempts {
		if due := instant(w.Attempts[i].Start + w.Attempts[i].Usual); due.After(last.Due) {
			last.Due = due
		}
	}
}

// closeStages charges each stage's wait to the node that finished it, if that is behind.
func (l *Ledger) closeStages() {
	for _, key := range slices.Sorted(maps.Keys(l.Stages)) {
		s := l.Stages[key]
		if s.Running > 0 && l.Now.Sub(s.Heard) < forgetStage {
			if j := l.Jobs[s.Job]; j != nil {
				j.Heard = l.Now
			}
			continue
		}
		delete(l.Stages, key)
		if host, delay := s.waited(); s.Running <= 0 && delay > 0 && l.Slow[host] != nil {
			l.Slow[host].Account.charge(topics.JobHarm{Job: l.about(s.Job), Delay: delay})
		}
	}
}

// waited returns the node that finished last, and by how much sooner the stage would have ended had it been sound.
func (s *stage) waited() (host string, delay time.Duration) {
	if len(s.Ends) == 0 || s.Ends[len(s.Ends)-1].Due.IsZero() {
		return "", 0
	}
	last, others := s.Ends[len(s.Ends)-1], s.Ends[0].At
	for _, e := range s.Ends {
		if e.Host != last.Host {
			others = e.At
		}
	}
	return last.Host, min(last.At.Sub(others), last.At.Sub(last.Due))
}
