package relay

import (
	"bytes"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/internal/bus"
	"laggard/shippers/publish"
)

func testdata(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return data
}

// gob goes by the names of fields, and these batches have a value in each.
func TestTheReleasesBatchesHoldWhatItsInputDid(t *testing.T) {
	for input, name := range map[int]string{linesInput: "lines", metricsInput: "metricbeat"} {
		want := batch{progress: progress{Input: input}}
		for record := range bytes.Lines(testdata(t, name+".jsonl")) {
			require.NoError(t, want.add(record))
		}
		require.Positive(t, want.size())
		got, err := decodeBatch(testdata(t, name+"-1.bin"))
		require.NoError(t, err)
		assert.Equal(t, want.records, got.records)
		assert.Equal(t, input, got.Input)
	}
	got, err := decodeBatch(testdata(t, "progress-1.bin"))
	require.NoError(t, err)
	assert.Equal(t, 1, got.Partitions)
	assert.WithinDuration(t, time.Date(2026, 12, 26, 21, 28, 25, 0, time.UTC), got.Through, 5*time.Second)
}

func TestABatchThatCannotBeReadStopsTheRelay(t *testing.T) {
	c := &consumer{publisher: publish.Publisher{Log: slog.New(slog.DiscardHandler)}, metrics: newMetrics(nil)}
	now := &turn{consumer: c, assembler: newAssembler(time.UTC, time.Second)}
	cut := bus.Received{Offset: 7}
	cut.Value = testdata(t, "lines-1.bin")[:2000]
	err := now.Handle(t.Context(), bus.Fetch{Topic: "laggard.test.relay", Messages: []bus.Received{cut}})
	require.ErrorIs(t, err, bus.ErrMisconfigured)
	require.ErrorContains(t, err, "--to-offset 8")
	_, moved := now.Bookmark()
	assert.False(t, moved)
}
