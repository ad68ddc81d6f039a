package shell

import (
	"bytes"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func TestWhatACheckpointHasSeenIsPassedOverUnlessTheTopicIsNew(t *testing.T) {
	var p Place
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

// Letters is a codec for tests.
var Letters = Codec[string]{
	Save: func(w io.Writer, s string) error {
		_, err := io.WriteString(w, s)
		return err
	},
	Open: func(data []byte) (string, error) { return string(data), nil },
}

func TestACheckpointIsReadWholeOrNotAtAll(t *testing.T) {
	want := Checkpoint[string]{Place{Next: 7, Newest: noon}, "kept"}
	data, err := Letters.Encode(want)
	require.NoError(t, err)
	got, err := Letters.Decode(data)
	require.NoError(t, err)
	assert.Equal(t, want, got)

	for n := range data {
		_, err := Letters.Decode(data[:n])
		require.Error(t, err, "cut at %d", n)
	}
	_, err = Letters.Decode(bytes.Replace(data, []byte("kept"), []byte("kelp"), 1))
	require.Error(t, err)
	data[0]++
	_, err = Letters.Decode(data)
	assert.ErrorContains(t, err, "no format from 1 to 3")
}
