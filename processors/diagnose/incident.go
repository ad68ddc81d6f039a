package diagnose

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"laggard/topics"
)

const (
	// A new cause must lead for this many windows before it replaces one that
	// was given, so that an incident does not change its story with every blip.
	settleWindows = 4
	// fade is what a window's evidence is worth one window later.
	fade = 0.98
	// A slowdown is given again when it has grown by this factor. It is never
	// lowered, or the last record would tell only of the recovery.
	notableChange = 1.25
)

// open is an incident that has not been resolved.
type open struct {
	Told     topics.Incident // its last record
	Charge   charge          // its last verdict's
	Evidence map[topics.Cause]float64
	Words    string // what was told of its cause
	Blind    bool   // there have been no samples to go by
	Leading  int    // windows for which another cause has led
}

// incidentID is the same whenever the same input is judged.
func incidentID(cluster topics.Cluster, v topics.Verdict) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s\x00%d", cluster, v.Host, v.State, v.Time.Unix()))
	return fmt.Sprintf("%x", sum[:10])
}

func newIncident(cluster topics.Cluster, v topics.Verdict, rack string) *open {
	return &open{Blind: true, Told: topics.Incident{
		Cluster: cluster, Host: v.Host, Rack: rack, Method: v.Method, ID: incidentID(cluster, v),
		Kind: v.State, DetectedAt: v.Time, Cause: topics.CauseUnknown,
	}}
}

// revise takes another window's evidence, and reports whether there is news.
func (o *open) revise(v topics.Verdict, exam examination) bool {
	o.Charge = chargeOf(&v)
	news := o.Told.Revision == 0
	if o.reconsider(exam) {
		news = true
	}
	slowdown := o.Told.Slowdown
	if v.State == topics.Slow && v.Score > v.Threshold && v.Slowdown > slowdown && (news || v.Slowdown > slowdown*notableChange) {
		news = news || v.Method != topics.Paper
		slowdown = v.Slowdown
	}
	if news {
		o.Told.Slowdown, o.Told.Reason = slowdown, joinClauses(symptom(v, slowdown), o.Words)
		o.Told.Advice = advise(&o.Told)
		change := topics.Updated
		if o.Told.Revision == 0 {
			change = topics.Opened
		}
		o.tell(change, v.Time)
	}
	return news
}

// reconsider reports whether the account of the cause has changed. A cause once
// found is never taken back: the fault may be over before the tasks show it.
func (o *open) reconsider(exam examination) bool {
	if o.Evidence == nil {
		o.Evidence = map[topics.Cause]float64{}
	}
	for cause := range o.Evidence {
		o.Evidence[cause] *= fade
	}
	for _, f := range exam.findings {
		o.Evidence[f.cause] += f.score
	}
	firstLook := o.Told.Revision == 0 || (o.Blind && !exam.blind)
	o.Blind = o.Blind && exam.blind
	if len(exam.findings) == 0 {
		if o.Leading = 0; firstLook {
			o.Words = exam.doubt
		}
		return firstLook
	}
	lead := exam.findings[0]
	if lead.cause == o.Told.Cause || o.Evidence[lead.cause] < slices.Max(slices.Collect(maps.Values(o.Evidence))) {
		o.Leading = 0
		return false
	}
	if o.Leading++; !firstLook && o.Leading < settleWindows {
		return false
	}
	o.Leading, o.Words, o.Told.Cause, o.Told.Causes = 0, lead.words, lead.cause, nil
	for i, f := range exam.findings {
		o.Told.Causes = append(o.Told.Causes, f.cause)
		if i > 0 && o.Told.Method == topics.Paper {
			o.Words = joinClauses(o.Words, f.words)
		}
	}
	return true
}

func (o *open) withdraw(at time.Time, why string) topics.Incident {
	o.Told.Reason = fmt.Sprintf("%s %s, and is not known to have recovered from this: %s", o.Told.Host, why, o.Told.Reason)
	return o.end(topics.Withdrawn, at)
}

func (o *open) end(change topics.Change, at time.Time) topics.Incident {
	o.Told.ResolvedAt = at
	o.tell(change, at)
	return o.Told
}

func (o *open) tell(change topics.Change, at time.Time) {
	o.Told.Change, o.Told.Time = change, at
	o.Told.Revision++
}

// gravity orders the states. A verdict gives only the gravest, so an incident
// stays open under a graver one: a slow node is not cured by being lost.
func gravity(s topics.State) int {
	return slices.Index([]topics.State{topics.Slow, topics.Failing, topics.Lost}, s)
}
