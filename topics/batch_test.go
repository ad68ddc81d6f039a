package topics_test

import (
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
	"laggard/topics/stored"
)

// fill gives every field under v a value of its own.
func fill(tb testing.TB, v reflect.Value, n *int) {
	tb.Helper()
	*n++
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(noon.Add(time.Duration(*n) * time.Millisecond)))
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(tb, value, n)
			}
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(tb, v.Elem(), n)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 3, 3))
		fill(tb, v.Index(0), n)
		fill(tb, v.Index(1), n)
		v.Index(2).Set(v.Index(0)) // so that words repeat
	case kind == reflect.Array:
		for i := range v.Len() {
			fill(tb, v.Index(i), n)
		}
	case kind == reflect.String:
		v.SetString("text " + strconv.Itoa(*n))
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(int64(*n))
	case v.CanUint():
		v.SetUint(uint64(*n%255 + 1))
	case v.CanFloat():
		v.SetFloat(float64(*n) / 7)
	default:
		require.Fail(tb, "teach fill this type", v.Type())
	}
}

func fullBatch(tb testing.TB) (batch topics.Batch, data []byte) {
	tb.Helper()
	fill(tb, reflect.ValueOf(&batch).Elem(), new(0))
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
