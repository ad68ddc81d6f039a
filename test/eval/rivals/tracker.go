package rivals

import (
	"slices"
	"time"

	"laggard/topics"
)

// tracker turns events into the attempts, stages and hosts that the rules judge.
type tracker struct {
	rules    []Rule
	sources  map[string]*source
	hosts    []*host
	byName   map[string]*host
	nextLook time.Time
}

type host struct {
	name   string
	recent []*attempt // the last few that ended
	flags  [][]Alarm  // by rule
}

func (h *host) flag(rule int, from, until time.Time) {
	h.flags[rule] = join(h.flags[rule], Alarm{Host: h.name, From: from, Until: until})
}

type source struct {
	stages   map[[2]string]*stage // by job and name
	running  map[[2]string]*attempt
	failures map[[2]string]int // by job and host
	last     time.Time
}

type stage struct {
	tasks    map[string]struct{}
	attempts []*attempt
	wins     []*attempt // in the order of their ends
	seconds  []float64  // of the wins, sorted
}

type attempt struct {
	host       *host
	stage      *stage
	start, end time.Time // start is zero while it waits for input
}

func (a *attempt) seconds() float64 { return a.end.Sub(a.start).Seconds() }

func (t *tracker) observe(e topics.TaskEvent) {
	if e.Time.After(t.nextLook) {
		t.compareNodes(t.nextLook)
		t.nextLook = e.Time.Truncate(lookEvery).Add(lookEvery)
	}
	if e.Action == topics.Progress || e.Action == topics.Heartbeat || e.Action == topics.NodeLost {
		return
	}
	s := t.sources[e.Source]
	if s == nil {
		s = &source{stages: map[[2]string]*stage{}, running: map[[2]string]*attempt{}, failures: map[[2]string]int{}}
		t.sources[e.Source] = s
	}
	s.last = e.Time
	key := [2]string{e.Job, e.Attempt}
	switch a := s.running[key]; {
	case e.Action == topics.SourceEnded:
		t.close(s)
		delete(t.sources, e.Source)
	case e.Action == topics.Started:
		s.running[key] = t.start(s, e)
	case a == nil: // it never ran
	case e.Action == topics.Released:
		a.start = e.Time
	default:
		delete(s.running, key)
		t.end(s, a, e)
	}
}

func (t *tracker) start(s *source, e topics.TaskEvent) *attempt {
	h, st := t.byName[e.Host], s.stages[[2]string{e.Job, e.Stage}]
	if h == nil {
		h = &host{name: e.Host, flags: make([][]Alarm, len(t.rules))}
		t.byName[e.Host], t.hosts = h, append(t.hosts, h)
	}
	if st == nil {
		st = &stage{tasks: map[string]struct{}{}}
		s.stages[[2]string{e.Job, e.Stage}] = st
	}
	a := &attempt{host: h, stage: st}
	if !e.Waits {
		a.start = e.Time
	}
	st.tasks[e.Task], st.attempts = struct{}{}, append(st.attempts, a)
	return a
}

func (t *tracker) end(s *source, a *attempt, e topics.TaskEvent) {
	a.end = e.Time
	st := a.stage
	switch {
	case e.Action == topics.Failed:
		key := [2]string{e.Job, e.Host}
		s.failures[key]++
		for i, r := range t.rules {
			if r.Rival == Blacklist && float64(s.failures[key]) >= r.Threshold {
				a.host.flag(i, e.Time, e.Time)
			}
		}
	case a.start.IsZero():
	case e.Action == topics.Succeeded:
		at, _ := slices.BinarySearch(st.seconds, a.seconds())
		st.wins, st.seconds = append(st.wins, a), slices.Insert(st.seconds, at, a.seconds())
		a.host.remember(a)
	case e.Reason == topics.LostRace && len(st.seconds) > 0 && a.seconds() > median(st.seconds):
		a.host.remember(a) // it would have taken at least this long
	}
}

func (t *tracker) close(s *source) {
	for _, a := range s.running {
		a.end = s.last
	}
	for _, st := range s.stages {
		t.findStragglers(st)
		st.tasks, st.attempts, st.wins = nil, nil, nil // hosts need only its median now
	}
}

func median(sorted []float64) float64 {
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
