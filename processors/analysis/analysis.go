// Package analysis runs the processors' rules over recorded input, with no Kafka.
package analysis

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"laggard/internal/inventory"
	"laggard/internal/naming"
	"laggard/processors/detect"
	"laggard/processors/diagnose"
	"laggard/processors/effort"
	"laggard/processors/explain"
	"laggard/processors/harm"
	"laggard/processors/window"
	"laggard/topics"
)

// Rules are the settings that decide the result.
type Rules struct {
	Cluster   topics.Cluster
	Detection detect.Config
	Diagnosis diagnose.Config
	Names     naming.Rules
	// Model replaces the default method's constants, to measure what each earns. It may be nil.
	Model *detect.Model
	// Explain asks for the report's Answers, unless it is nil. The paper's method gives none.
	Explain *explain.Options
}

// DefaultRules returns the settings that `laggard serve` starts with.
func DefaultRules() Rules {
	return Rules{Cluster: "default", Detection: detect.DefaultConfig(), Diagnosis: diagnose.DefaultConfig()}
}

// Report is the result of an analysis.
type Report struct {
	From, To  time.Time
	Samples   int               // those that bore on a window
	Nodes     []Node            // by host
	Incidents []topics.Incident // the last revision of each, in the order they opened
	Gaps      naming.Gaps
	Answers   explain.Answers
}

// Node is a worker as the input leaves it.
type Node struct {
	Host     string
	State    topics.State
	Attempts Attempts
	Last     topics.Verdict
	// Slowdown is that of its worst incident, or else of its last verdict. It is zero if it is not known.
	Slowdown float64
	Lost     time.Duration // the cost of its incidents
}

// Attempts counts a node's attempts. One that failed to launch is only Failed.
type Attempts struct {
	Launched  int `json:"launched"`
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	Killed    int `json:"killed"`
}

// Watcher is told of everything that the pipeline would publish or store.
type Watcher interface {
	Sample(topics.Sample)
	Verdict(topics.Verdict)
	Incident(topics.Incident)
}

type run struct {
	queue     window.Queue
	detector  *detect.Detector
	diagnoser diagnose.Diagnoser
	efforts   effort.Ledger
	harms     harm.Ledger
	explainer *explain.Explainer // nil unless it is asked for
	samples   *sampleFeed
	watchers  []Watcher
	names     naming.Rules
	roster    naming.Roster

	observed  int
	sampled   map[string]bool
	nodes     map[string]*Node
	latest    []topics.Verdict
	incidents []topics.Incident
	byID      map[string]int
}

// Run judges events and samples, which must each come in time order. Samples may be nil.
func Run(rules Rules, events iter.Seq2[topics.TaskEvent, error], samples iter.Seq2[topics.Sample, error], watchers ...Watcher) (Report, error) {
	r := run{
		detector: detect.NewWith(rules.Detection, rules.Model), diagnoser: diagnose.Diagnoser{Cluster: rules.Cluster, CriticalCost: rules.Diagnosis.CriticalCost},
		samples: newSampleFeed(samples), watchers: watchers, nodes: map[string]*Node{}, byID: map[string]int{},
		names: rules.Names, sampled: map[string]bool{},
	}
	defer r.samples.stop()
	auditors := []detect.Auditor{&r.harms}
	if rules.Explain != nil {
		r.explainer = explain.New(*rules.Explain)
		auditors = append(auditors, r.explainer)
	}
	r.detector.Audit(auditors...)
	var report Report
	var due time.Time
	for e, err := range events {
		if err != nil {
			return Report{}, err
		}
		r.names.Rename(&e)
		r.roster.Place(&e)
		if !r.queue.Add(e) && r.detector.TakeLate(&e) {
			r.efforts.Add(&e)
		}
		if report.From.IsZero() {
			report.From = e.Time
		}
		if report.To = e.Time; !e.Time.Before(due) {
			if err := r.close(e.Time); err != nil {
				return Report{}, err
			}
			due = topics.WindowEnd(e.Time)
		}
	}
	if err := r.close(due); err != nil {
		return Report{}, err
	}
	if r.explainer != nil {
		report.Answers = r.explainer.Finish()
	}
	report.Nodes, report.Incidents, report.Samples = r.lastOfNodes(), r.incidents, r.observed
	report.Gaps = naming.FindGaps(slices.Collect(maps.Keys(r.nodes)), slices.Collect(maps.Keys(r.sampled)))
	return report, nil
}

func (r *run) lastOfNodes() (nodes []Node) {
	for _, i := range r.incidents {
		n := r.node(i.Host)
		n.Slowdown, n.Lost = max(n.Slowdown, i.Slowdown), n.Lost+i.Harm.Lost
	}
	for _, v := range r.latest {
		n := r.node(v.Host)
		n.State, n.Last = v.State, v
	}
	for _, host := range slices.Sorted(maps.Keys(r.nodes)) {
		n := r.nodes[host]
		if n.Slowdown = cmp.Or(n.Slowdown, n.Last.Slowdown); n.Last.Host == "" {
			n.Last.Why = "has had no work for so long that it is no longer judged"
		}
		nodes = append(nodes, *n)
	}
	return nodes
}

// close judges and diagnoses the windows that end by watermark.
func (r *run) close(watermark time.Time) error {
	for w := range r.queue.Close(watermark) {
		if err := r.samples.until(w.End, r.observe); err != nil {
			return err
		}
		r.count(w.Events)
		r.latest = r.detector.Judge(w.End, w.Events)
		round := topics.Round{End: w.End, Verdicts: r.latest, Work: r.efforts.Work(w.End, r.latest)}
		round.Bills, round.Idle = r.harms.Close(w.End, r.latest)
		// Today's exclude file must not erase yesterday's incident.
		changes := r.diagnoser.DiagnoseRound(round, inventory.Inventory{}, nil)
		for _, incident := range changes {
			if i, ok := r.byID[incident.ID]; ok {
				r.incidents[i] = incident
			} else {
				r.byID[incident.ID], r.incidents = len(r.incidents), append(r.incidents, incident)
			}
		}
		if r.explainer != nil {
			r.explainer.Close(&round, changes)
		}
		for _, watcher := range r.watchers {
			for _, v := range r.latest {
				watcher.Verdict(v)
			}
			for _, incident := range changes {
				watcher.Incident(incident)
			}
		}
	}
	return r.queue.Err()
}

// observe takes a sample from before the window that ends at end.
func (r *run) observe(s *topics.Sample, end time.Time) {
	s.Host = r.roster.Find(r.names.Name(s.Host), s.Time)
	description := detect.Summarize(s)
	r.detector.Observe(&description)
	if diagnose.Bears(s.Time, end) {
		r.diagnoser.Observe(s, time.Time{})
		r.observed++
		r.sampled[s.Host] = true
		for _, watcher := range r.watchers {
			watcher.Sample(*s)
		}
	}
}

func (r *run) count(events []topics.TaskEvent) {
	for i := range events {
		e := &events[i]
		if e.Host == "" {
			continue
		}
		switch r.efforts.Add(e); e.Action {
		case topics.Started:
			r.node(e.Host).Attempts.Launched++
		case topics.Succeeded:
			r.node(e.Host).Attempts.Succeeded++
		case topics.Failed:
			r.node(e.Host).Attempts.Failed++
		case topics.Killed:
			r.node(e.Host).Attempts.Killed++
		default:
		}
	}
}

func (r *run) node(host string) *Node {
	if r.nodes[host] == nil {
		r.nodes[host] = &Node{Host: host, State: topics.Unknown}
	}
	return r.nodes[host]
}
