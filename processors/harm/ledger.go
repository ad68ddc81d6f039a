// Package harm works out what a faulty node costs, and whom. It knows no Kafka and no clock.
//
// A [Ledger] audits the detector, and bills each faulty node after each window.
// Diagnosis adds the bills to its incident's [Account].
package harm

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"laggard/processors/detect"
	"laggard/topics"
)

const (
	// allowance is how much longer than its peers a node may take and owe nothing.
	allowance = 1.15
	// keptFor is how long charges wait for a verdict against their node, and a silent job is remembered.
	keptFor = time.Hour
)

// Ledger is a [detect.Auditor]. Its zero value is ready for use.
type Ledger struct {
	Slow   map[string]*tab   `cbor:"1,keyasint"` // by host
	Wasted map[string]*tab   `cbor:"2,keyasint"`
	Jobs   map[string]*job   `cbor:"3,keyasint"`
	Stages map[uint64]*stage `cbor:"4,keyasint"` // those with attempts running
	Now    time.Time         `cbor:"5,keyasint"` // the end of the last window
}

// tab is what a node has cost and not been billed for.
type tab struct {
	Account Account   `cbor:"1,keyasint"`
	Opened  time.Time `cbor:"2,keyasint"`
	Faulty  bool      `cbor:"3,keyasint,omitzero"`
	// Behind is a CUSUM of its time beyond the allowance. A fault began when that
	// was last zero, so a verdict that took long to reach still gets the whole cost.
	Behind time.Duration `cbor:"4,keyasint,omitzero"`
	// Waves holds the charges for those that the detector has more to say of.
	Waves map[uint64]charge `cbor:"5,keyasint,omitempty"`
}

type charge struct {
	Lost     time.Duration `cbor:"1,keyasint"`
	Behind   time.Duration `cbor:"2,keyasint"`
	Attempts int           `cbor:"3,keyasint"`
}

type job struct {
	About topics.Application `cbor:"1,keyasint"`
	Heard time.Time          `cbor:"2,keyasint"`
}

// Event takes a task event.
func (l *Ledger) Event(e *topics.TaskEvent) {
	if about := e.Application(); about != (topics.Application{ID: e.Job}) {
		j := entry(&l.Jobs, e.Job)
		j.About, j.Heard = about.Or(j.About), e.Time
	}
	l.follow(e)
	if host := wastedBy(e); host != "" && !e.Start.IsZero() && e.Time.After(e.Start) {
		t, took := l.tab(&l.Wasted, host), e.Time.Sub(e.Start)
		t.Account.Add(&topics.Bill{
			Since: e.Start, Jobs: []topics.JobHarm{{Job: l.about(e.Job), Lost: took, Attempts: 1}},
			Worst: []topics.Exhibit{{Job: e.Job, Stage: e.Stage, Attempt: e.Attempt, Start: e.Start, Took: took, Outcome: e.Action}},
		})
	}
}

// wastedBy returns the host to blame, if an event is of an attempt that came to nothing.
func wastedBy(e *topics.TaskEvent) string {
	switch {
	case !e.Action.Ends() || e.Reason == topics.OverMemory || e.Reason == topics.Preempted:
		return ""
	case e.Reason == topics.BadInput:
		return e.FetchFrom
	case e.Action == topics.Failed || e.Reason == topics.OnLost:
		return e.Host
	}
	return ""
}

// Wave takes a comparison, in place of any earlier one of that wave.
func (l *Ledger) Wave(w *detect.Wave) {
	l.expect(w)
	now, t := chargeFor(w), l.Slow[w.Host]
	if now.Behind <= 0 && (t == nil || t.predatedBy(w)) {
		return
	}
	t = l.tab(&l.Slow, w.Host)
	before := t.Waves[w.ID]
	if t.Behind += now.Behind - before.Behind; t.Behind <= 0 && !t.Faulty {
		delete(l.Slow, w.Host)
		return
	}
	if delete(t.Waves, w.ID); !w.Final && now.Attempts > 0 {
		t.Waves[w.ID] = now
	}
	if now.Attempts+before.Attempts == 0 {
		return
	}
	t.Account.charge(topics.JobHarm{Job: l.about(w.Job), Lost: now.Lost - before.Lost, Attempts: now.Attempts - before.Attempts})
	for i := range w.Attempts {
		a := &w.Attempts[i]
		start := instant(a.Start)
		t.Account.begin(start)
		t.Account.exhibit(topics.Exhibit{Job: w.Job, Stage: w.Stage, Attempt: a.ID, Start: start, Took: span(a.Seconds), Usual: span(a.Usual), Outcome: a.Outcome})
	}
}

// predatedBy reports whether a wave is from before the node fell behind, and is only told of now.
func (t *tab) predatedBy(w *detect.Wave) bool {
	_, charged := t.Waves[w.ID]
	return !charged && len(w.Attempts) > 0 && instant(w.Attempts[0].Start).Before(t.Account.Since)
}

func chargeFor(w *detect.Wave) charge {
	var lost, behind float64
	for i := range w.Attempts {
		a := &w.Attempts[i]
		if lost, behind = lost+a.Seconds, behind+a.Seconds-allowance*a.Usual; !a.Beaten { // or another node did it all again
			lost -= a.Usual
		}
	}
	return charge{span(lost), span(behind), len(w.Attempts)}
}

// Close ends a window. It returns the bills of the nodes that its verdicts find
// faulty, in their order, and whether no attempt runs anywhere.
func (l *Ledger) Close(end time.Time, verdicts []topics.Verdict) (bills []topics.Bill, idle bool) {
	l.Now = end
	l.closeStages()
	for i := range verdicts {
		v := &verdicts[i]
		// A graver state hides whether it is slow too. If it is not, its successes neither add to its failures nor make up for them.
		graver := v.State.Faulty() && v.State != topics.Slow
		bills = l.bill(bills, v, false, v.State == topics.Slow || (graver && v.Score > v.Threshold))
		bills = l.bill(bills, v, true, graver)
	}
	// A node that rests has no verdict, and its tab must last as if it had.
	oldest := end.Add(-keptFor)
	unjudged := func(host string, t *tab) bool {
		if !t.Faulty && !t.Opened.Before(oldest) {
			return false
		}
		_, judged := slices.BinarySearchFunc(verdicts, host, func(v topics.Verdict, host string) int { return strings.Compare(v.Host, host) })
		return !judged
	}
	maps.DeleteFunc(l.Slow, unjudged)
	maps.DeleteFunc(l.Wasted, unjudged)
	maps.DeleteFunc(l.Jobs, func(_ string, j *job) bool { return j.Heard.Before(oldest) })
	return bills, len(l.Stages) == 0
}

func (l *Ledger) bill(bills []topics.Bill, v *topics.Verdict, wasted, due bool) []topics.Bill {
	tabs := &l.Slow
	if wasted {
		tabs = &l.Wasted
	}
	if !due {
		if t := (*tabs)[v.Host]; t != nil && (t.Faulty || (l.Now.Sub(t.Opened) > keptFor && (wasted || !v.Suspect))) {
			delete(*tabs, v.Host)
		}
		return bills
	}
	t := l.tab(tabs, v.Host)
	if t.Faulty = true; len(t.Account.Jobs) == 0 {
		return bills
	}
	b := topics.Bill(t.Account)
	b.Host, b.Wasted, t.Account = v.Host, wasted, Account{}
	return append(bills, b)
}

func (l *Ledger) tab(tabs *map[string]*tab, host string) *tab {
	t := entry(tabs, host)
	if t.Waves == nil {
		t.Waves = map[uint64]charge{}
	}
	if t.Opened.IsZero() {
		t.Opened = l.Now
	}
	return t
}

func (l *Ledger) about(id string) topics.Application {
	if j := l.Jobs[id]; j != nil {
		return j.About
	}
	return topics.Application{ID: id}
}

// entry returns the value under a key, which it first creates if there is none.
func entry[V any](m *map[string]*V, key string) *V {
	v := (*m)[key]
	if v == nil {
		if *m == nil {
			*m = map[string]*V{}
		}
		v = new(V)
		(*m)[strings.Clone(key)] = v
	}
	return v
}

// span and instant round to the millisecond, which is all that a batch keeps.
func span(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds*1000)) * time.Millisecond
}

func instant(seconds float64) time.Time { return time.UnixMilli(0).Add(span(seconds)).UTC() }
