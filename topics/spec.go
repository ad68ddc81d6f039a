package topics

import "strconv"

// The largest messages that the private topics take. A checkpoint holds a
// processor's state for the whole cluster.
const (
	MaxBatchBytes      = 16 << 20
	MaxCheckpointBytes = 64 << 20
)

// Spec says what a topic needs of Kafka, beyond the operator's choices.
type Spec struct {
	Name string
	// Single is set if the topic must have exactly one partition, for one order.
	Single bool
	// Table is set if the topic keeps each key's last value and never expires.
	Table bool
	// Settings are Kafka's own topic settings.
	Settings map[string]string
}

// Specs lists all of the cluster's topics.
func (c Cluster) Specs() []Spec {
	// The broker's stamp is the one clock that all nodes share.
	input := map[string]string{"message.timestamp.type": "LogAppendTime"}
	batches := map[string]string{"max.message.bytes": strconv.Itoa(MaxBatchBytes)}
	// Recovery reads all that is not compacted yet, and the open segment never is.
	table := map[string]string{
		"cleanup.policy":    "compact",
		"max.message.bytes": strconv.Itoa(MaxCheckpointBytes),
		"segment.bytes":     strconv.Itoa(MaxCheckpointBytes), // no segment may be smaller than a message
		"segment.ms":        "300000",
	}
	return []Spec{
		{Name: c.Tasks(), Settings: input},
		{Name: c.Samples(), Settings: input},
		{Name: c.Lines(), Settings: input},
		{Name: c.Metricbeat(), Settings: input},
		{Name: c.Relay(), Single: true},
		{Name: c.Verdicts()},
		{Name: c.Incidents()},
		{Name: c.DeadLetters()},
		{Name: c.Detection(), Single: true, Settings: batches},
		{Name: c.Diagnosis(), Single: true, Settings: batches},
		{Name: c.Pace(), Single: true},
		{Name: c.Pulse(), Single: true, Settings: input},
		{Name: c.Name("webhook"), Single: true, Table: true, Settings: table},
		{Name: c.Detection() + "-table", Single: true, Table: true, Settings: table},
		{Name: c.Diagnosis() + "-table", Single: true, Table: true, Settings: table},
	}
}
