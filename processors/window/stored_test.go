package window_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/processors/window"
	"laggard/topics"
	"laggard/topics/stored/storedtest"
)

func reopen(t *testing.T, w *window.Windows) (window.Windows, error) {
	t.Helper()
	var data bytes.Buffer
	require.NoError(t, w.Save(&data))
	return window.Open(data.Bytes())
}

func TestEveryFieldIsSaved(t *testing.T) {
	want := storedtest.Full[window.Windows]()
	open := want.Queue.Open[0]
	open.Packed, want.Queue.Open = [][]byte{topics.PackEvents(open.Events[:1])}, want.Queue.Open[:1]
	got, err := reopen(t, &want)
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
	_, err := reopen(t, &w)
	require.ErrorContains(t, err, "the events of the window")

	assert.Empty(t, slices.Collect(w.Queue.Close(at(10))))
	require.ErrorContains(t, w.Queue.Err(), "the events of the window")
	assert.Len(t, w.Queue.Open, 1)
	assert.Zero(t, w.Queue.Closed)
}
