package publish

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

func down() *kafka { return &kafka{upAt: time.Now().Add(time.Hour)} }

// addTo adds n events that all differ, and appends them as Kafka will have them.
func addTo(o *Outbox, want []topics.TaskEvent, n int) []topics.TaskEvent {
	for range n {
		e := started(time.UnixMilli(1e12 + int64(len(want))).UTC())
		o.Add(e)
		e.Cluster = "c"
		want = append(want, e)
	}
	return want
}

func files(t *testing.T, spool Spool) []string {
	t.Helper()
	paths, err := filepath.Glob(spool.Dir + "/*")
	require.NoError(t, err)
	return paths
}

func TestSpooledEventsOutliveTwoRunsAndLeaveFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spool := Spool{Dir: t.TempDir(), MaxBytes: 8 << 20}
		var want []topics.TaskEvent
		for range 2 {
			o := outboxTo(t, down(), spool)
			want = addTo(o, want, maxEvents)
			require.True(t, o.Full())
			require.NoError(t, o.Spill())
			assert.False(t, o.Full())
			assert.EqualValues(t, len(want), o.Stats().Backlog)
			o.Close(0)
		}
		require.NoError(t, os.WriteFile(spool.Dir+"/.cut-short", []byte("half"), 0o600))

		k := &kafka{}
		o := outboxTo(t, k, spool)
		want = addTo(o, want, 3)
		sampleFor(o, 1)
		o.Close(time.Minute)
		assert.Equal(t, want, k.events)
		assert.Equal(t, Stats{SentEvents: uint64(len(want)), SentSamples: 1}, o.Stats())
		assert.Empty(t, files(t, spool))
	})
}

func TestAFullSpoolHoldsEventsBackAndDropsNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k, spool := down(), Spool{Dir: t.TempDir(), MaxBytes: 3 * blockBytes}
		o := outboxTo(t, k, spool)
		var want []topics.TaskEvent
		for range 3 {
			want = addTo(o, want, 1)
			require.NoError(t, o.Spill())
		}
		want = addTo(o, want, maxEvents)
		require.ErrorContains(t, o.Spill(), "spool_mib")
		assert.True(t, o.Full())
		assert.EqualValues(t, 3, o.Safe())
		assert.Len(t, files(t, spool), 3)

		sampleFor(o, 1)
		o.Close(2 * time.Hour)
		assert.Equal(t, want, k.events)
	})
}

func TestADamagedSegmentIsCountedAndTheRestIsSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k, spool := down(), Spool{Dir: t.TempDir(), MaxBytes: 1 << 20}
		o := outboxTo(t, k, spool)
		want := addTo(o, nil, Batch+7)
		require.NoError(t, o.Spill())
		require.NoError(t, os.Truncate(files(t, spool)[0], 100))
		sampleFor(o, 1)
		o.Close(2 * time.Hour)
		assert.Equal(t, want[Batch:], k.events)
		assert.EqualValues(t, Batch, o.Stats().LostEvents)
		require.Len(t, files(t, spool), 1)
		assert.Contains(t, files(t, spool)[0], "unreadable-")
	})
}

func TestHoweverSpillsAndWritesInterleaveEachEventLeavesOnceInOrder(t *testing.T) {
	b, err := openBacklog(Spool{Dir: t.TempDir(), MaxBytes: 8 << 20})
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(1, 0))
	var want, got, flying []topics.TaskEvent
	var to uint64
	for step := 0; step < 300 || len(got) < len(want); step++ {
		switch choice := random.IntN(6); {
		case choice < 2 && step < 300:
			for range random.IntN(Batch / 2) {
				want = append(want, started(time.UnixMilli(int64(len(want))).UTC()))
				b.add(want[len(want)-1])
			}
		case choice == 2:
			require.NoError(t, b.spill())
		case len(flying) == 0:
			flying, _, to, err = b.peek()
			require.NoError(t, err)
		default:
			b.ack(to)
			got, flying = append(got, flying...), nil
		}
	}
	assert.Equal(t, want, got)
	assert.Empty(t, files(t, b.spool))
	assert.Zero(t, b.level().spooledBytes)
}
