package compare

import (
	"slices"

	"laggard/processors/detect/internal/model"
	"laggard/processors/detect/internal/track"
	"laggard/processors/internal/digest"
	"laggard/topics"
)

// failures is a stage's record of attempts that failed.
type failures struct {
	Outcomes tally `cbor:"1,keyasint,omitzero"`
	// Blamed holds the host of each task, executor or reader that has counted, by a hash.
	Blamed map[uint64]string `cbor:"2,keyasint,omitempty"`
	// Held are failures that wait until it is known whether the peers fail too.
	Held []failure `cbor:"3,keyasint,omitempty"`
	// Sources counts the nodes that a fetch has failed from.
	Sources int `cbor:"4,keyasint,omitzero"`
}

// tally counts the outcomes of one node in a stage, or of all.
type tally struct {
	All int32 `cbor:"1,keyasint,omitzero"`
	// Fair counts those that did not follow a failure on their node, to which a
	// black hole adds only its first.
	Fair       int32 `cbor:"2,keyasint,omitzero"`
	FairFailed int32 `cbor:"3,keyasint,omitzero"`
	// Nodes counts those with any outcome, and Failing those whose last was a failure.
	Nodes   int32 `cbor:"4,keyasint,omitzero"`
	Failing int32 `cbor:"5,keyasint,omitzero"`
}

type failure struct {
	Host  string  `cbor:"1,keyasint"`
	Cause uint64  `cbor:"2,keyasint"`          // its key in Blamed
	Peers int32   `cbor:"3,keyasint"`          // outcomes on other nodes until then
	Share float64 `cbor:"4,keyasint,omitzero"` // of those nodes that were failing then
}

// outcome counts an attempt's end for or against the node whose doing it was.
func (j *Job) outcome(m *model.Model, e *topics.TaskEvent, hung bool, to model.Witness) {
	now, host, cause := track.Seconds(e), e.Host, digest.Of("task", e.Task)
	if e.Reason == topics.OverMemory || e.Reason == topics.ExecutorLost {
		if j.Died == nil {
			j.Died = map[string]float64{}
		}
		j.Died[host] = now
	}
	switch {
	case e.Action == topics.Succeeded:
		s := j.stage(e, false)
		s.Failures.count(s.lane(host), false)
		j.placeFailures(s)
		to.Outcome(model.Outcome{Host: host, At: now})
		return
	case e.Reason == topics.BadInput:
		// An executor that dies takes its output along, and that has been counted or excused.
		if died, ok := j.Died[e.FetchFrom]; e.FetchFrom != "" && (!ok || now-died >= forgetStage) {
			j.stage(e, false).unserved(m, e, to)
		}
		return
	case e.Reason == topics.ExecutorLost && e.Action == topics.Failed:
		cause = digest.Of("executor", e.Executor, host)
	case e.Reason == topics.LostRace && hung:
	case e.Action != topics.Failed || e.Reason == topics.OverMemory || e.Reason == topics.OnLost || e.Reason == topics.Preempted:
		return
	}
	s := j.stage(e, false)
	s.Failures.hold(s.lane(host), host, cause)
	j.Unplaced = j.Unplaced || len(s.Classes) == 0
}

// unserved counts a failed fetch against its source, once for each reader. It waits for
// no peer's outcome, since a dead shuffle service lets no other node finish anything.
func (s *stage) unserved(m *model.Model, e *topics.TaskEvent, to model.Witness) {
	f, l := &s.Failures, s.lane(e.FetchFrom)
	if _, again := f.blame(digest.Of("reader", e.Host, e.FetchFrom), e.FetchFrom); again {
		return
	}
	if !l.Unserving {
		l.Unserving, f.Sources = true, f.Sources+1
	}
	others := float64(f.Sources-1) / float64(max(len(s.Lanes)-1, 1))
	to.Outcome(model.Outcome{Host: e.FetchFrom, At: track.Seconds(e), Failed: true, Fetch: true, Chance: max(others, m.FailureRate)})
}

// blame gives a cause to a host, unless it has been given to one before.
func (f *failures) blame(cause uint64, host string) (first string, again bool) {
	if first, again = f.Blamed[cause]; !again {
		if f.Blamed == nil {
			f.Blamed = map[uint64]string{}
		}
		f.Blamed[cause] = host
	}
	return first, again
}

// placeFailures moves to s the failures of stages in which nothing has run, and which
// so have no peers. Spark's executors that cannot launch are in such a stage.
func (j *Job) placeFailures(s *stage) {
	if !j.Unplaced {
		return
	}
	j.Unplaced = false
	for _, other := range j.Stages {
		if len(other.Classes) > 0 || other == s {
			continue
		}
		for _, held := range other.Failures.Held {
			s.Failures.hold(s.lane(held.Host), held.Host, held.Cause)
		}
		other.Failures.Held = nil
	}
}

func (f *failures) count(l *lane, failed bool) {
	was, now := l.Outcomes, tally{All: 1}
	if failed {
		now.Failing = 1
	}
	if was.Failing == 0 {
		now.Fair, now.FairFailed = 1, now.Failing
	}
	for _, t := range []*tally{&f.Outcomes, &l.Outcomes} {
		*t = tally{t.All + 1, t.Fair + now.Fair, t.FairFailed + now.FairFailed, t.Nodes + 1 - was.Nodes, t.Failing + now.Failing - was.Failing}
	}
}

// hold counts each cause once. A task that fails on two nodes is at fault itself.
func (f *failures) hold(l *lane, host string, cause uint64) {
	first, again := f.blame(cause, host)
	if again && first == host {
		return
	}
	f.count(l, true)
	if again {
		f.Held = slices.DeleteFunc(f.Held, func(held failure) bool { return held.Cause == cause })
		return
	}
	f.Held = append(f.Held, failure{host, cause, f.Outcomes.All - l.Outcomes.All, f.failingBut(l)})
}

// failingBut returns the share of the other nodes whose last outcome was a failure.
func (f *failures) failingBut(l *lane) float64 {
	return float64(f.Outcomes.Failing-l.Outcomes.Failing) / float64(max(f.Outcomes.Nodes-l.Outcomes.Nodes, 1))
}

// release tells nodes of the failures that a few of their peers' attempts have ended after.
func (f *failures) release(m *model.Model, s *stage, last bool, to model.Witness) {
	f.Held = slices.DeleteFunc(f.Held, func(held failure) bool {
		l := s.lane(held.Host)
		if !last && f.Outcomes.All-l.Outcomes.All < held.Peers+int32(m.NearPeers) {
			return false
		}
		// Jeffreys' estimate of their rate, unless they are failing right now.
		rate := (float64(f.Outcomes.FairFailed-l.Outcomes.FairFailed) + 0.5) / float64(f.Outcomes.Fair-l.Outcomes.Fair+1)
		if f.Outcomes.All > l.Outcomes.All {
			to.Outcome(model.Outcome{Host: held.Host, Failed: true, Chance: max(rate, held.Share, f.failingBut(l), m.FailureRate)})
		}
		return true
	})
}
