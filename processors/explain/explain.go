// Package explain answers "why was my job slow?". It knows no Kafka and no clock.
//
// An [Explainer] audits the detector. It holds a stage's attempts until the verdicts
// on their nodes are in, and then keeps only what it found. It blames a node only
// for the time of an incident.
package explain

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"laggard/processors/detect"
	"laggard/topics"
)

const (
	// verdictWait is how long after its end a stage's attempts are held, in seconds.
	verdictWait = 600
	// keptJobs is how many answers are given at most.
	keptJobs = 10_000
)

// Options choose what is explained.
type Options struct {
	// Job keeps only the jobs that have this text in their id, name, user or queue, in any case.
	Job string
}

func (o Options) wants(a topics.Application) bool {
	has := func(s string) bool { return strings.Contains(strings.ToLower(s), strings.ToLower(o.Job)) }
	return slices.ContainsFunc([]string{a.ID, a.Name, a.User, a.Queue}, has)
}

// Answers is all that was found.
type Answers struct {
	// Jobs has the most delayed first, and then the longest. JobCount also counts those past its limit.
	Jobs     []Job
	JobCount int
	// Spells has the costliest first. SpellCount also counts those past its limit.
	Spells     []Spell
	SpellCount int
}

// Explainer is a [detect.Auditor].
type Explainer struct {
	options Options
	jobs    map[string]*job
	live    map[*stage]*job
	nodes   map[string]*node
	// warm holds, by source, when each executor first finished an attempt, by a hash of its name.
	warm    map[string]map[uint64]float64
	spells  spells
	swept   time.Time
	dropped int // jobs past the limit
	// warmed is scratch space for a wave, less its executors' first attempts: their start is no spell of the node's.
	warmed []detect.Timed
}

// New returns an explainer that has seen nothing.
func New(options Options) *Explainer {
	return &Explainer{
		options: options, jobs: map[string]*job{}, live: map[*stage]*job{},
		nodes: map[string]*node{}, warm: map[string]map[uint64]float64{},
	}
}

// Event takes a task event.
func (x *Explainer) Event(e *topics.TaskEvent) {
	switch {
	case e.Action == topics.Started:
		x.start(e)
	case e.Action == topics.SourceEnded:
		if delete(x.warm, e.Source); x.jobs[e.Job] != nil {
			x.jobs[e.Job].abandon(e.Source)
		}
	case e.Action == topics.Released || e.Action.Ends():
		x.advance(e)
	}
}

func (x *Explainer) start(e *topics.TaskEvent) {
	j := x.jobs[e.Job]
	if j == nil {
		if !x.options.wants(e.Application()) {
			return
		}
		j = newJob(e.Application())
		x.jobs[j.about.ID] = j
	}
	s := j.stages[e.Stage]
	if s == nil {
		s = &stage{name: strings.Clone(e.Stage), index: map[uint64]int32{}}
		j.stages[s.name], x.live[s] = s, j
	}
	if s.begin(e, x.node(e.Host)) {
		j.start(seconds(e.Time))
	}
}

func (x *Explainer) advance(e *topics.TaskEvent) {
	j := x.jobs[e.Job]
	if j == nil {
		return
	}
	s := j.stages[e.Stage]
	a := s.find(e.Attempt)
	switch {
	case a == nil || a.fate != running:
		return
	case e.Action == topics.Released:
		a.since, a.waits = seconds(e.Time), false
		return
	case e.Reason == topics.BadInput: // the failure is not the reader's
		a.node = x.node(e.FetchFrom)
	}
	s.finish(a, e)
	j.stop(1, a.end)
	if a.fate == succeeded && e.Executor != "" {
		// Spark starts an executor's next task a moment before it tells of the last one's end.
		a.cold = a.since+min(stamp, a.took()/2) < x.warmedAt(e)
		j.reuses = j.reuses || !a.cold
	}
}

// warmedAt takes a success, and returns the time of its executor's first.
func (x *Explainer) warmedAt(e *topics.TaskEvent) float64 {
	if x.warm[e.Source] == nil {
		x.warm[e.Source] = map[uint64]float64{}
	}
	firsts, executor := x.warm[e.Source], xxhash.Sum64String(e.Executor)
	firsts[executor] = cmp.Or(firsts[executor], seconds(e.Time))
	return firsts[executor]
}

// Wave takes a comparison, in place of any earlier one of that wave.
func (x *Explainer) Wave(w *detect.Wave) {
	j := x.jobs[w.Job]
	if j == nil {
		return
	}
	x.warmed = x.warmed[:0]
	s := j.stages[w.Stage]
	for i := range w.Attempts {
		a := s.find(w.Attempts[i].ID)
		if a != nil {
			if a.compare(&w.Attempts[i]); w.Final && a.fate != running {
				s.unindex(w.Attempts[i].ID)
			}
		}
		if a == nil || !a.cold || !j.reuses {
			x.warmed = append(x.warmed, w.Attempts[i])
		}
	}
	if w.Final {
		x.spells.take(x.node(w.Host), x.warmed)
	}
}

// Close ends a window, given its round and the incidents that it changed.
func (x *Explainer) Close(round *topics.Round, incidents []topics.Incident) {
	for i := range incidents {
		x.node(incidents[i].Host).note(&incidents[i])
	}
	for _, bill := range round.Bills {
		for _, harm := range bill.Jobs {
			if j := x.jobs[harm.Job.ID]; j != nil {
				j.bill(bill.Host, harm)
			}
		}
	}
	for i := range round.Verdicts {
		if v := &round.Verdicts[i]; v.Suspect {
			x.node(v.Host).suspect(round.End)
		}
	}
	if round.End.Sub(x.swept) >= time.Minute {
		x.swept = round.End
		x.sweep(func(s *stage, j *job) bool {
			// A job that still runs may come back to a stage, but one that streams has no end of them.
			return s.running == 0 && seconds(round.End)-s.heard > verdictWait && (j.running == 0 || len(j.stages) > keptStages)
		})
	}
}

// sweep explains the stages that are due, and lets their attempts go.
func (x *Explainer) sweep(due func(*stage, *job) bool) {
	var over []*stage
	for s, j := range x.live {
		if due(s, j) {
			over = append(over, s)
		}
	}
	slices.SortFunc(over, func(a, b *stage) int { return cmp.Or(cmp.Compare(a.heard, b.heard), cmp.Compare(a.name, b.name)) })
	for _, s := range over {
		x.live[s].conclude(s)
		delete(x.live, s)
	}
	if len(x.jobs)-len(x.live) > 2*keptJobs {
		x.trim()
	}
}

// trim drops the finished jobs that are past the limit, and returns the rest in order.
func (x *Explainer) trim() []*job {
	done := slices.DeleteFunc(slices.Collect(maps.Values(x.jobs)), func(j *job) bool { return len(j.stages) > 0 })
	delays := map[*job]float64{}
	for _, j := range done {
		for _, c := range j.causes() {
			delays[j] += c.Delay
		}
	}
	slices.SortFunc(done, func(a, b *job) int {
		return cmp.Or(cmp.Compare(delays[b], delays[a]), cmp.Compare(b.busy(), a.busy()), cmp.Compare(a.about.ID, b.about.ID))
	})
	kept := min(len(done), keptJobs)
	for _, j := range done[kept:] {
		delete(x.jobs, j.about.ID)
		x.dropped++
	}
	return done[:kept]
}

// Finish ends the input.
func (x *Explainer) Finish() (all Answers) {
	x.sweep(func(*stage, *job) bool { return true })
	for _, j := range x.trim() {
		all.Jobs = append(all.Jobs, j.answer())
	}
	all.JobCount = len(all.Jobs) + x.dropped
	all.Spells, all.SpellCount = x.spells.finish(x.nodes)
	return all
}

func (x *Explainer) node(host string) *node {
	n := x.nodes[host]
	if n == nil {
		n = &node{host: strings.Clone(host)}
		x.nodes[n.host] = n
	}
	return n
}

func seconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

func instant(seconds float64) time.Time { return time.UnixMilli(int64(seconds*1000 + 0.5)).UTC() }

// rounded keeps a figure short in JSON.
func rounded(v float64) float64 { return math.Round(v*100) / 100 }
