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

// An incident opens once, is updated when its explanation changes, and resolves once.
const (
	Opened   Change = "opened"
	Updated  Change = "updated"
	Resolved Change = "resolved"
)

// Incident is one spell in which a node is faulty. Each record is complete, and
// the one with the highest Revision is current.
type Incident struct {
	Time    time.Time // of this change, in event time
	Cluster Cluster
	Host    string
	Method  Method

	// ID follows from the cluster, host, kind and DetectedAt, so a replay gives the same one.
	ID       string
	Revision int // from 1
	Change   Change

	Kind       State // slow, failing or lost
	DetectedAt time.Time
	ResolvedAt time.Time // zero while it is open
	Slowdown   float64

	Cause  Cause   // the first of Causes, or unknown
	Causes []Cause // each resource that stands out, most first
	Reason string  // one sentence for the operator
}

// Key keeps a node's incidents in one partition, and so in order.
func (i Incident) Key() string { return i.Host }
