package processors

import (
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/internal/inventory"
	"laggard/processors/detect"
	"laggard/processors/diagnose"
	"laggard/processors/shell"
	"laggard/processors/window"
	"laggard/shippers/archive"
	"laggard/topics"
)

// The checkpoints in testdata were taken after so much of this recording, in mid-fault.
const (
	recording = "../test/lab/recordings/logs/05.log.gz"
	savedAt   = 130 * time.Second
)

// pipeline is both machines, with no Kafka between them.
type pipeline struct {
	detection *detection
	diagnosis *diagnosis
	out       emitted
}

func newPipeline(a detectionState, b diagnosisState) *pipeline {
	log, none := slog.New(slog.DiscardHandler), func() diagnose.Inventory { return inventory.Inventory{} }
	return &pipeline{
		newDetection(a, detect.DefaultConfig(), window.DefaultConfig(), "test", newDetectionMetrics(nil), log),
		newDiagnosis(b, diagnose.DefaultConfig(), none, "test", log), emitted{},
	}
}

// play feeds it a part of the recording, each event arriving as it happens.
func (p *pipeline) play(t *testing.T, from, until time.Duration) {
	t.Helper()
	const cluster = topics.Cluster("test")
	input, err := archive.Open([]string{recording}, archive.Options{Zone: time.UTC})
	require.NoError(t, err)
	defer input.Close()
	var began time.Time
	for e, err := range input.Events() {
		require.NoError(t, err)
		if began.IsZero() {
			began = e.Time
		}
		if after := e.Time.Sub(began); after < from || after >= until {
			continue
		}
		mark := topics.Mark{Topic: cluster.Tasks(), Partitions: 1, Arrived: e.Time.Truncate(topics.Tick), Through: e.Time}
		require.NoError(t, p.detection.Step(topics.Batch{Mark: mark, Load: &topics.Load{Events: []topics.TaskEvent{e}}}, p.out))
		mark.Topic = cluster.Samples()
		require.NoError(t, p.detection.Step(topics.Batch{Mark: mark}, p.out))
		for _, data := range p.out[cluster.Diagnosis()] {
			batch, err := topics.DecodeBatch(data)
			require.NoError(t, err)
			require.NoError(t, p.diagnosis.Step(batch, p.out))
		}
		delete(p.out, cluster.Diagnosis())
	}
}

func released[State any](t *testing.T, codec shell.Codec[State], name string) State {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	c, err := codec.Decode(data)
	require.NoError(t, err)
	return c.State
}

func TestAnIncidentInACheckpointOfFormat1RunsToItsEnd(t *testing.T) {
	p := newPipeline(released(t, detectionCodec(detect.DefaultConfig()), "detection-1.bin"), released(t, diagnosisCodec, "diagnosis-1.bin"))
	standing := p.diagnosis.Diagnoser.Standing()
	require.Len(t, standing, 1)

	p.play(t, savedAt, time.Hour)
	incidents := p.out[topics.Cluster("test").Incidents()]
	require.NotEmpty(t, incidents)
	var last topics.Incident
	for _, data := range incidents {
		var err error
		last, err = topics.DecodeIncident(data)
		require.NoError(t, err)
		assert.Equal(t, standing[0].ID, last.ID)
	}
	assert.Equal(t, topics.Resolved, last.Change)

	states := map[string]topics.State{}
	for _, data := range p.out[topics.Cluster("test").Verdicts()][:5] {
		v, err := topics.DecodeVerdict(data)
		require.NoError(t, err)
		states[v.Host] = v.State
		assert.Positive(t, v.Count, "%s has kept its attempts", v.Host)
	}
	well := topics.Healthy
	assert.Equal(t, map[string]topics.State{"worker1": well, "worker2": well, "worker3": topics.Slow, "worker4": well, "worker5": well}, states)
}
