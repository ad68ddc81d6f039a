package report

import (
	"cmp"
	"time"

	"laggard/topics"
)

// incident is one as far as it falls in the span.
type incident struct {
	ID         string          `json:"id"`
	Host       string          `json:"host"`
	Rack       string          `json:"rack"`
	Kind       topics.State    `json:"kind"`
	Severity   topics.Severity `json:"severity"`
	Method     topics.Method   `json:"method"`
	DetectedAt time.Time       `json:"detected_at"`
	ResolvedAt time.Time       `json:"resolved_at,omitzero"`
	Outcome    topics.Change   `json:"outcome,omitempty"` // none while it is open
	Cause      topics.Cause    `json:"cause"`
	Slowdown   float64         `json:"slowdown,omitempty"`
	Relapses   int             `json:"relapses"`
	Reason     string          `json:"reason"`
	loss
	// Whole and Cost are of all its life.
	Whole seconds `json:"whole_task_seconds"`
	Cost  string  `json:"cost,omitempty"`

	record   *topics.Incident
	from, to time.Time // when it was open in the span
	part     float64   // of its cost
}

// clip reports whether the incident was open in the span.
//
// A record has only the sum of its cost, so that is spread evenly from its detection to its
// latest record. The reports on two spans that meet then add up to the report on both.
func clip(record *topics.Incident, since, until time.Time) (_ *incident, within bool) {
	i := &incident{
		ID: record.ID, Host: record.Host, Rack: cmp.Or(record.Rack, topics.DefaultRack), Kind: record.Kind, Severity: record.Severity(),
		Method: record.Method, DetectedAt: record.DetectedAt, Cause: cmp.Or(record.Cause, topics.CauseUnknown), Slowdown: record.Slowdown,
		Relapses: record.Relapses, Reason: record.Sentence(), Whole: seconds(record.Harm.Lost), Cost: record.Harm.Summary(),
		record: record, from: later(record.DetectedAt, since), to: until,
	}
	if record.Change.Ends() {
		i.ResolvedAt, i.Outcome, i.to = record.ResolvedAt, record.Change, earlier(record.ResolvedAt, until)
	}
	began := !record.DetectedAt.Before(since) && record.DetectedAt.Before(until)
	if costed := record.Time.Sub(record.DetectedAt); costed > 0 {
		i.part = float64(max(earlier(record.Time, until).Sub(i.from), 0)) / float64(costed)
	} else if began {
		i.part = 1
	}
	i.loss = i.partOf(record.Harm.Lost)
	return i, began || i.to.After(i.from)
}

// partOf takes any amount of its cost, and returns as much as falls in the span.
func (i *incident) partOf(amount time.Duration) loss {
	if i.part == 1 {
		return loss{Lost: seconds(amount)}
	}
	part := seconds(i.part * float64(amount))
	return loss{part, part > 0}
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
