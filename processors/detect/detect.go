// Package detect judges nodes by their task events. It knows no Kafka and no
// clock: the same windows of events always give the same verdicts.
//
// To read the default method, follow an attempt: ledger.go times it, cohort.go
// finds its peers, compare.go scores it against them, and slow.go tests a
// node's recent scores.
package detect

import (
	"time"

	"laggard/topics"
)

// rule is one method of detection.
type rule interface {
	judge(end time.Time, events []topics.TaskEvent) []topics.Verdict
	abandon(e topics.TaskEvent)
	judges(host string) bool
}

// Detector turns each window's task events into a verdict on every node.
type Detector struct {
	method topics.Method
	groups *groups
	rule   rule
}

// New returns a detector that has seen nothing.
func New(cfg Config) *Detector {
	d := &Detector{method: cfg.Method, groups: newGroups(cfg.Groups)}
	if cfg.Method == topics.Paper {
		d.rule = newPaper(cfg.PaperScore)
	} else {
		d.rule = newLedger(cfg.MinSlowdown, d.groups)
	}
	return d
}

// Describe records a node's hardware, which decides who its peers are.
func (d *Detector) Describe(host string, hardware topics.Hardware) {
	d.groups.describe(host, hardware)
}

// Judge takes the events of the window that ends at end, in order and without
// duplicates, and returns a verdict on each node, sorted by host.
func (d *Detector) Judge(end time.Time, events []topics.TaskEvent) []topics.Verdict {
	d.groups.forget(seconds(end), d.rule.judges)
	verdicts := d.rule.judge(end, events)
	for i := range verdicts {
		verdicts[i].Time, verdicts[i].Method = end, d.method
	}
	return verdicts
}

// Late takes an event whose window has closed. It is no evidence, but an
// attempt whose end came late must not run on for ever and look hung.
func (d *Detector) Late(e topics.TaskEvent) {
	if e.Action.Ends() || e.Action == topics.SourceEnded {
		d.rule.abandon(e)
	}
}

// seconds is the rules' form of a time: they compare millions, and store them.
func seconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }
