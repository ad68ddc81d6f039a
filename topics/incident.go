package topics

import "time"

// Cause is a resource that explains an incident.
type Cause string

// The causes.
const (
	CauseUnknown Cause = "unknown"
	CauseCPU     Cause = "cpu"
	CauseMemory  Cause = "memory"
	CauseIO      Cause = "io"
	CauseNetwork Cause = "network"
)

// Change is the step in an incident's life that a record reports.
type Change string

// An incident opens once, is updated when its explanation changes, and ends once.
const (
	Opened   Change = "opened"
	Updated  Change = "updated"
	Resolved Change = "resolved" // the node has recovered
	// Withdrawn ends an incident whose node was taken out of service, or has
	// had no work for so long that nothing is known of it. It has not recovered.
	Withdrawn Change = "withdrawn"
)

// Ends reports whether c is an incident's last change.
func (c Change) Ends() bool { return c == Resolved || c == Withdrawn }

// Severity is how soon an incident needs a person.
type Severity string

// The severities.
const (
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// DefaultRack is Hadoop's name for the rack of a node that has none.
const DefaultRack = "/default-rack"

// Incident is one spell in which a node is faulty. Each record is complete, and
// the one with the highest Revision is current.
type Incident struct {
	Time    time.Time // of this change, in event time
	Cluster Cluster
	Host    string
	Rack    string // as it was when the incident opened
	Method  Method

	// ID follows from the cluster, host, kind and DetectedAt, so a replay gives the same one.
	ID       string
	Revision int // from 1
	Change   Change

	Kind       State // slow, failing or lost
	DetectedAt time.Time
	ResolvedAt time.Time // zero while it is open
	Slowdown   float64   // about the worst so far
	Relapses   int       // the times that the fault has come back after a good spell

	Cause  Cause   // the first of Causes, or unknown
	Causes []Cause // each resource that stands out, most first
	Reason string  // one sentence for the operator
	Advice string  // what to do next
}

// Severity follows from the kind, so it holds for the incident's whole life. A
// failing node is the one that ruins jobs; YARN works around the others.
func (i Incident) Severity() Severity {
	if i.Kind == Failing {
		return Critical
	}
	return Warning
}

// Key keeps a node's incidents in one partition, and so in order.
func (i Incident) Key() string { return i.Host }
