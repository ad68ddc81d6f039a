package detect

import (
	"math"

	"laggard/topics"
)

// ledger is the default method's memory: what runs where, and what has run.
type ledger struct {
	Seq        uint64
	Nodes      map[string]*node
	Sources    map[string]*source
	Experience experience // of all attempts but reduces
	Reduces    experience
	Contention contention
	Tally      failureTally

	minSlowdown float64
	groups      *groups
	sorted      []*node // by host; nil when a node has come or gone
	thresholds  [400]float64
	weights     []float64
	cohort      cohort
	scratch     []float64
	key         []byte
}

// source is one log of task events.
type source struct {
	Heard        float64 // its attempts age only up to here
	Stages       map[stageKey]*stage
	Failures     map[string][]failure // by task, until the task succeeds
	Wins         []win                // the latest
	MapSeconds   float64              // a typical map, for converting reduces
	Spoke, Ended bool                 // since its attempts were last weighed

	running map[string]*attempt
}

func newLedger(minSlowdown float64, groups *groups) *ledger {
	return &ledger{Nodes: map[string]*node{}, Sources: map[string]*source{}, minSlowdown: minSlowdown, groups: groups}
}

func newSource() *source {
	return &source{Stages: map[stageKey]*stage{}, Failures: map[string][]failure{}, running: map[string]*attempt{}}
}

// record enters one event.
func (l *ledger) record(e *topics.TaskEvent) {
	now := seconds(e.Time)
	switch e.Action {
	case topics.Heartbeat: // says that the shipper is up, not that the source is
		return
	case topics.SourceEnded:
		if s := l.Sources[e.Source]; s != nil {
			l.endSource(s)
		}
		return
	default:
	}
	n := l.Nodes[e.Host]
	if n == nil { // an attempt that never had a host
		return
	}
	n.Heard = now
	if e.Action == topics.NodeLost {
		n.Lost = true
		return
	}
	s := entry(l.Sources, e.Source, newSource)
	s.Heard, s.Spoke, s.Ended = now, true, false
	n.wind(now)

	l.key = attemptKey(l.key, e)
	a := s.running[string(l.key)]
	switch {
	case e.Action == topics.Started && a == nil:
		n.Lost = false
		if e.Waits {
			n.Starting = append(n.Starting, now+startUp)
		} else {
			l.begin(e, string(l.key), n, s)
		}
	case e.Action == topics.Released && a == nil:
		l.begin(e, string(l.key), n, s)
	case e.Action == topics.Progress && a != nil:
		a.report(now, e.Progress)
	case e.Action.Ends():
		l.end(e, a, n, s)
	}
}

func (s *source) stage(e *topics.TaskEvent) *stage {
	key := stageKey{e.Job, e.Stage, e.Waits || e.Action == topics.Released}
	st := entry(s.Stages, key, func() *stage { return &stage{Reduce: e.Reduce, Waited: key.Waited} })
	st.Heard = s.Heard
	return st
}

// begin starts an attempt's clock.
func (l *ledger) begin(e *topics.TaskEvent, key string, n *node, s *source) {
	l.Seq++
	c := s.stage(e).class(n.group, s)
	a := &attempt{
		Seq: l.Seq, Key: key, Host: n.Host, Status: running, Reduce: c.stage.Reduce, Recent: true, Vouched: true,
		Since: s.Heard, ShareAt: n.Share, SureAt: n.Sure, Crowd: 1, Sure: 1, Bytes: e.InputBytes, node: n, class: c,
	}
	if c.stage.Waited && !e.Start.IsZero() {
		a.Waited = max(a.Since-seconds(e.Start), 0)
	}
	s.running[key], c.Attempts, n.recent = a, append(c.Attempts, a), append(n.recent, a)
	c.Running++
	n.Working++
	n.Slots = max(n.Slots, n.Working)
}

// end enters an outcome. The attempt is nil if its clock never began.
func (l *ledger) end(e *topics.TaskEvent, a *attempt, n *node, s *source) {
	failed := e.Action == topics.Failed && e.Reason != topics.BadInput && e.Reason != topics.OnLost && e.Reason != topics.Preempted
	if a != nil {
		// It hung, and another node did its task meanwhile.
		failed = failed || (e.Reason == topics.LostRace && a.silent(s.Heard) && a.quiet(s.Heard) > longestQuiet)
		a.Bytes, a.Status = max(a.Bytes, e.InputBytes), cut
		if e.Action == topics.Succeeded {
			a.Status = done
		}
		a.measure(s.Heard)
		if a.Status == done {
			a.class.learnPace(a)
			if other := a.sibling(math.Inf(1)); other != nil {
				a.class.Bounds.pair(a, other)
			}
			// Side by side, the longer of two is left alone, and would show that crowds help.
			if other := a.sibling(a.Since + resolution); other != nil && !a.class.stage.Waited {
				l.Contention.pair(a, other)
			}
			a.class.finished = true
			s.noteWin(e, a)
		} else if e.Reason == topics.LostRace {
			a.Outrun = l.outrun(e, a, s)
		}
		s.stop(a)
	}
	if failed || e.Action == topics.Succeeded {
		l.recordOutcome(n, s, s.stage(e), e, failed)
	}
	n.Dirty = true
}

// stop takes an attempt off its node.
func (s *source) stop(a *attempt) {
	delete(s.running, a.Key)
	a.class.Running--
	a.node.Working--
	a.node.Dirty = true
	if a.Status == running {
		a.Status = cut
	}
	a.Key, a.Reports, a.ShareAt, a.SureAt, a.Cmp = "", nil, 0, 0, comparison{}
}

// endSource stops its attempts at the last time that it spoke of any.
func (l *ledger) endSource(s *source) {
	for _, a := range s.running {
		a.node.wind(s.Heard)
		a.measure(s.Heard)
	}
	for _, a := range s.running {
		s.stop(a)
	}
	s.Spoke, s.Ended = true, true
}

func (l *ledger) abandon(e topics.TaskEvent) {
	s := l.Sources[e.Source]
	if s == nil {
		return
	}
	if e.Action == topics.SourceEnded {
		l.endSource(s)
	} else if a := s.running[string(attemptKey(nil, &e))]; a != nil {
		s.stop(a)
		a.Elapsed, a.Needs, a.Long = 0, 0, false
	}
}
