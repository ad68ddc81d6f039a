package topics_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
	"laggard/topics/stored"
	"laggard/topics/stored/storedtest"
)

func fullBatch(tb testing.TB) (batch topics.Batch, data []byte) {
	tb.Helper()
	batch = storedtest.Full[topics.Batch]()
	data, err := batch.Encode()
	require.NoError(tb, err)
	return batch, data
}

func TestEveryFieldOfABatchHasATagOfItsOwn(t *testing.T) {
	require.NoError(t, stored.CheckTags(reflect.TypeFor[topics.Batch]()))
}

func TestEveryFieldSurvivesABatch(t *testing.T) {
	full, _ := fullBatch(t)
	sparse := &topics.Load{Events: []topics.TaskEvent{{Reduce: true}, {Waits: true}}, Samples: []topics.Sample{{}, {CPU: topics.CPU{Steal: topics.Known(0)}}, full.Load.Samples[0], {}}}
	for _, want := range []topics.Batch{full, {}, {Mark: full.Mark}, {Load: sparse}, {Load: &topics.Load{Round: &topics.Round{Beat: noon}}}} {
		data, err := want.Encode()
		require.NoError(t, err)
		got, err := topics.DecodeBatch(data)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	events, err := topics.UnpackEvents(topics.PackEvents(full.Load.Events))
	require.NoError(t, err)
	assert.Equal(t, full.Load.Events, events)
	samples, err := topics.UnpackSamples(topics.PackSamples(sparse.Samples))
	require.NoError(t, err)
	assert.Equal(t, sparse.Samples, samples)
}

func TestABatchCutAnywhereIsRefused(t *testing.T) {
	_, data := fullBatch(t)
	for n := range data {
		_, err := topics.DecodeBatch(data[:n])
		require.ErrorContains(t, err, "not a batch", "cut at %d", n)
	}
}

func TestABatchFromAPartitionThatCannotBeIsRefused(t *testing.T) {
	for _, mark := range []topics.Mark{{Partition: 2, Partitions: 2}, {Partition: -1, Partitions: 2}, {Partitions: 1 << 30}} {
		mark.Topic = "tasks"
		data, err := topics.Batch{Mark: mark}.Encode()
		require.NoError(t, err)
		_, err = topics.DecodeBatch(data)
		assert.ErrorContains(t, err, "partition")
	}
}

func FuzzWhatDecodesAsABatchEncodesAgain(f *testing.F) {
	_, data := fullBatch(f)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		batch, err := topics.DecodeBatch(data)
		if err != nil {
			return
		}
		again, err := batch.Encode()
		require.NoError(t, err)
		_, err = topics.DecodeBatch(again)
		require.NoError(t, err)
	})
}

func TestAStampFromTheFutureIsRefusedWhateverItsSenderClaims(t *testing.T) {
	hour := noon.Add(time.Hour)
	require.NoError(t, topics.CheckStamp(noon.Add(30*time.Second), noon, noon))
	require.NoError(t, topics.CheckStamp(noon.AddDate(-10, 0, 0), noon, noon), "a replay")
	require.NoError(t, topics.CheckStamp(noon, time.Time{}, noon), "no arrival time")
	require.ErrorContains(t, topics.CheckStamp(noon.Add(31*time.Second), noon, noon), "31s after it arrived")
	require.Error(t, topics.CheckStamp(hour, noon, hour), "read an hour later, as it would have been live")
	require.Error(t, topics.CheckStamp(hour, hour, noon), "the arrival time is as wrong as the stamp")
}
