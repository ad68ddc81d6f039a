package window_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/processors/window"
	"laggard/topics"
	"laggard/topics/stored/storedtest"
)

func TestEveryFieldIsSaved(t *testing.T) {
	want := storedtest.Full[window.Windows]()
	open := want.Queue.Open[0]
	open.Packed, want.Queue.Open = [][]byte{topics.PackEvents(open.Events[:1])}, want.Queue.Open[:1]
	data, err := want.Save()
	require.NoError(t, err)
	got, err := window.Open(data)
	require.NoError(t, err)
	open.Packed, open.Events = append(open.Packed, topics.PackEvents(open.Events)), nil
	unpacked := func(w window.Windows) (events []topics.TaskEvent) {
		for _, packed := range w.Queue.Open[0].Packed {
			part, err := topics.UnpackEvents(packed)
			require.NoError(t, err)
			events = append(events, part...)
		}
		w.Queue.Open[0].Packed = nil
		return events
	}
	assert.Equal(t, unpacked(want), unpacked(got))
	assert.Equal(t, want, got, "a new field needs a place in stored.go")
}

func TestAPackedWindowThatCannotBeReadIsAnErrorAndStaysOpen(t *testing.T) {
	var w window.Windows
	w.Queue.Open = []*window.Window{{End: at(5), Packed: [][]byte{[]byte("damaged")}}}
	data, err := w.Save()
	require.NoError(t, err)
	_, err = window.Open(data)
	require.ErrorContains(t, err, "the events of the window")

	assert.Empty(t, slices.Collect(w.Queue.Close(at(10))))
	require.ErrorContains(t, w.Queue.Err(), "the events of the window")
	assert.Len(t, w.Queue.Open, 1)
	assert.Zero(t, w.Queue.Closed)
}
