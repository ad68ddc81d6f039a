package shell

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func TestWhatACheckpointHasSeenIsPassedOverUnlessTheTopicIsNew(t *testing.T) {
	var p place
	assert.True(t, p.pass(7, noon))
	assert.True(t, p.pass(8, noon.Add(-time.Second)), "writers' clocks differ")
	assert.False(t, p.pass(7, noon))
	assert.False(t, p.pass(8, noon.Add(-time.Second)))
	assert.True(t, p.pass(0, noon.Add(time.Minute)))
	assert.True(t, p.pass(1, noon.Add(time.Minute)))
}

func TestCheckpointsAreSpacedByTheirCost(t *testing.T) {
	for _, c := range []struct {
		cost, due time.Duration
		urgent    bool
	}{
		{time.Millisecond, 10 * time.Second, false},
		{time.Millisecond, 50 * time.Millisecond, true},
		{time.Second, 50 * time.Second, true},
		{time.Minute, 3 * time.Minute, false},
	} {
		var s schedule
		s.saved(noon, c.cost)
		assert.False(t, s.due(noon.Add(c.due-1), c.urgent), "%+v", c)
		assert.True(t, s.due(noon.Add(c.due), false), "%+v", c)
	}
}

func TestEveryEarlierFormatIsReadAndNoLaterOne(t *testing.T) {
	data, err := checkpoint[string]{State: "kept"}.encode()
	require.NoError(t, err)
	for data[0] = 1; data[0] <= checkpointFormat; data[0]++ {
		var c checkpoint[string]
		require.NoError(t, c.decode(data))
		assert.Equal(t, "kept", c.State)
	}
	assert.ErrorContains(t, new(checkpoint[string]).decode(data), "run the release that wrote it")
}
