// Package topics is the contract between Laggard's parts, and with everyone
// who reads its output: topic names, keys, records and codecs.
package topics

import (
	"fmt"
	"regexp"
	"time"
)

// Window is the step of event time between two verdicts on a node.
const Window = 5 * time.Second

// WindowEnd returns the end of the window that holds t. A window includes its
// start and excludes its end.
func WindowEnd(t time.Time) time.Time { return t.Truncate(Window).Add(Window) }

// Cluster names one Hadoop cluster. Each has topics of its own, so that one
// cluster's backlog or access rules never touch another's.
type Cluster string

// A dot would make topic names ambiguous, and a data stream's name takes
// neither capitals nor a dash.
var clusterName = regexp.MustCompile(`^[a-z0-9][a-z0-9_]{0,63}$`)

// Validate reports whether c can be part of topic and data stream names.
func (c Cluster) Validate() error {
	if !clusterName.MatchString(string(c)) {
		return fmt.Errorf("cluster name %q: use 1 to 64 lower-case letters, digits and underscores, such as prod_east", string(c))
	}
	return nil
}

// Name prefixes a topic or consumer group with the cluster.
func (c Cluster) Name(part string) string { return "laggard." + string(c) + "." + part }

// Tasks is the public topic of [TaskEvent] records.
func (c Cluster) Tasks() string { return c.Name("tasks") }

// Samples is the public topic of [Sample] records.
func (c Cluster) Samples() string { return c.Name("samples") }

// Verdicts is the public topic of [Verdict] records.
func (c Cluster) Verdicts() string { return c.Name("verdicts") }

// Incidents is the public topic of [Incident] records.
func (c Cluster) Incidents() string { return c.Name("incidents") }

// DeadLetters is the public topic of [DeadLetter] records.
func (c Cluster) DeadLetters() string { return c.Name("dead-letters") }

// Detection is the private input of the detection processor, and its group.
func (c Cluster) Detection() string { return c.Name("detection") }

// Diagnosis is the private input of the diagnosis processor, and its group.
func (c Cluster) Diagnosis() string { return c.Name("diagnosis") }

// Lines is the public topic of raw log lines from Filebeat or Logstash.
func (c Cluster) Lines() string { return c.Name("lines") }

// Metricbeat is the public topic of Metricbeat's system documents.
func (c Cluster) Metricbeat() string { return c.Name("metricbeat") }

// Relay is the private topic that brings one file's lines, or one host's
// documents, together in one partition.
func (c Cluster) Relay() string { return c.Name("relay") }

// Pulse is the private topic on which the servers and their steps say that they are at work.
func (c Cluster) Pulse() string { return c.Name("pulse") }
