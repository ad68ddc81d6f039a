package detect

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"laggard/processors/detect/internal/compare"
	"laggard/processors/detect/internal/judge"
	"laggard/processors/detect/internal/model"
	"laggard/processors/detect/internal/strain"
	"laggard/topics"
)

// mostLate is how far behind the windows, in seconds, an event is still evidence.
const mostLate = 3600

// cluster is the default method: it passes events to their jobs, and what the
// jobs make of them to the nodes.
type cluster struct {
	clusterState

	model    *model.Model
	groups   *groups
	comparer compare.Comparer
	tester   *judge.Judge
	// awake has the nodes that get a verdict, by host. It lacks newcomers until they are arranged.
	awake, newcomers []*worker
	arranged         bool    // unset when a node or its samples have gone
	usual            *worker // of the largest class, if that is too large for one more to change any place
	mayRest          bool
	heardAll         float64 // every node has been heard of since then
	spoke            []*log
	auditors         []Auditor
	audited          Wave
}

func newCluster(m *model.Model, minSlowdown float64, groups *groups) *cluster {
	c := &cluster{model: m, groups: groups, tester: judge.New(m, minSlowdown)}
	c.comparer = compare.Comparer{Model: m, Notable: c.tester.Notable(), Contention: &c.Contention, Outliers: &c.Outliers}
	c.Workers, c.Logs, c.Samples, c.Baselines = map[string]*worker{}, map[string]*log{}, map[string]*strain.Host{}, map[string]*strain.Baseline{}
	return c
}

func (c *cluster) judge(end time.Time, events []topics.TaskEvent) []topics.Verdict {
	now := seconds(end)
	c.rest()
	c.forget(now)
	for i := range events {
		c.admit(events[i].Host)
	}
	c.arrange()
	for i := range events {
		c.record(&events[i], false)
	}
	c.compare()

	kept := math.Exp((c.Now - now) / strain.Smoothing)
	c.Now = now
	verdicts := make([]topics.Verdict, len(c.awake))
	for i, w := range c.awake {
		w.Busy = kept*w.Busy + (1-kept)*float64(w.Clock.Load(now))
		c.test(w, &verdicts[i])
		c.heardAll = min(c.heardAll, w.Heard)
	}
	return verdicts
}

// late takes a source's events in their own order. What is behind the source's
// own clock is a repeat, but for the end of an attempt that still runs.
func (c *cluster) late(e *topics.TaskEvent) bool {
	at, l := seconds(e.Time), c.Logs[e.Source]
	switch {
	case l != nil && at <= l.EndedAt:
		return false
	case l != nil && (e.Action == topics.SourceEnded || (e.Action.Ends() && l.Source.Runs(e))):
	case c.Now-at > mostLate || (l != nil && (l.Source.Passed(e) || (l.Ended && at == l.Source.Heard))):
		return false
	}
	c.admit(e.Host)
	c.record(e, true)
	return true
}

// record enters one event.
func (c *cluster) record(e *topics.TaskEvent, late bool) {
	for _, a := range c.auditors {
		a.Event(e)
	}
	now, l, w := seconds(e.Time), c.Logs[e.Source], c.worker(e.Host)
	switch {
	case e.Action == topics.SourceEnded && l != nil:
		l.EndedAt = now
		c.end(l)
		return
	case w == nil || e.Action == topics.Heartbeat || e.Action == topics.SourceEnded: // a heartbeat says that the shipper is up, not that the source is
		return
	case now >= w.Heard && (e.Action == topics.NodeLost || e.Action == topics.Started):
		w.Evidence.Lost = e.Action == topics.NodeLost
	}
	if w.Heard = max(w.Heard, now); e.Action == topics.NodeLost {
		return
	}
	if l == nil {
		l = &log{id: e.Source, Job: compare.Job{ID: xxhash.Sum64String(e.Source)}}
		c.Logs[e.Source] = l
	}
	c.hear(l)
	l.Ended = false
	l.Source.SetApart(late, now)

	if !e.Action.Ends() {
		if a := l.Source.Record(c.model, e, &w.Clock); a != nil {
			l.Job.Begin(e, a, w.Place)
		}
		return
	}
	hung := e.Reason == topics.LostRace && l.Source.Hung(c.model, e)
	c.comparer.End(&l.Job, e, l.Source.Record(c.model, e, &w.Clock), w.Place, hung, c)
}

func (c *cluster) hear(l *log) {
	if !l.Spoke {
		l.Spoke, c.spoke = true, append(c.spoke, l)
	}
}

func (c *cluster) end(l *log) {
	c.hear(l)
	l.Source.End()
	l.Ended = true
}

// compare has each job that has spoken tell its nodes what it knows.
func (c *cluster) compare() {
	slices.SortFunc(c.spoke, func(a, b *log) int { return cmp.Compare(a.id, b.id) })
	for _, l := range c.spoke {
		c.comparer.Compare(&l.Job, &l.Source, l.Ended, c)
		l.Spoke = false
	}
	clear(c.spoke)
	c.spoke = c.spoke[:0]
}

// Wave passes a job's word on a wave to its node.
func (c *cluster) Wave(wave *model.Wave) {
	if w := c.worker(wave.Host); w != nil {
		w.Evidence.Wave(wave)
		c.audit(wave, w)
	}
}

// Outcome passes a job's word on an attempt's end to its node.
func (c *cluster) Outcome(o model.Outcome) {
	if w := c.worker(o.Host); w != nil {
		w.Evidence.Outcome(c.model, o)
	}
}

func (c *cluster) observe(d *topics.Description) {
	if d.Signals == (topics.Signals{}) {
		return
	}
	h := c.Samples[d.Host]
	if h == nil {
		h = &strain.Host{}
		c.Samples[d.Host], c.groups.changed = h, true
	}
	h.Observe(seconds(d.Time), &d.Signals)
}

func (c *cluster) test(w *worker, v *topics.Verdict) {
	n, strained := &w.Evidence, false
	if w.samples != nil {
		reading := strain.Reading{Now: c.Now, Load: w.Busy, Strained: n.Strained > 0, Suspect: n.Accused || w.Said.Faulty()}
		strained = w.baseline.StandsOut(c.model, w.samples, reading)
	}
	n.Strain(strained, c.Now)
	n.Sampled = w.samples != nil && w.samples.Fresh(c.Now)
	c.tester.Test(n, c.Now)
	c.tester.Verdict(n, c.Now, v)
	v.Host, v.Group, v.Fallback, v.Busy = w.host, w.group, w.fallback, w.Busy
	v.Changed, w.Said, w.cleared = v.State != w.Said, v.State, !v.Suspect
}
