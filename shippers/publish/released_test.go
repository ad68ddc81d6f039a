package publish

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

func releasedSpool(t *testing.T) Spool {
	t.Helper()
	spool := Spool{Dir: t.TempDir(), MaxBytes: 1 << 20}
	require.NoError(t, os.CopyFS(spool.Dir, os.DirFS("testdata/spool-1")))
	return spool
}

func TestTheReleasesSpoolIsSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := &kafka{}
		o := outboxTo(t, k, releasedSpool(t))
		sampleFor(o, 1)
		o.Close(time.Minute)
		at := time.Date(2026, 12, 26, 1, 52, 42, 878e6, time.UTC)
		require.Len(t, k.events, 2)
		assert.Equal(t, topics.TaskEvent{
			Time: at, Start: at, Cluster: "c", Action: topics.Started, Source: "appattempt_1798249334787_0005_000001", Job: "application_1798249334787_0005",
			Stage: "map", Task: "task_1798249334787_0005_m_000000", Attempt: "attempt_1798249334787_0005_m_000000_0", Host: "worker4",
		}, k.events[0])
		assert.Equal(t, "attempt_1798249334787_0005_m_000001_0", k.events[1].Attempt)
	})
}

func TestASpoolThatCannotBeReadStopsTheStartAndIsLeftAlone(t *testing.T) {
	spool := releasedSpool(t)
	path := files(t, spool)[0]
	old, err := os.ReadFile(path)
	require.NoError(t, err)
	current := topics.PackEvents(make([]topics.TaskEvent, 2))
	for why, data := range map[string][]byte{
		"unexpected EOF": old[:100], "corrupt": current[:len(current)-1], "its format is 9": append([]byte{0, 9}, current[2:]...),
	} {
		require.NoError(t, os.WriteFile(path, data, 0o600))
		_, err := NewOutbox(Publisher{}, spool)
		require.ErrorContains(t, err, path)
		require.ErrorContains(t, err, why)
		require.ErrorContains(t, err, "delete it to give up its 2 task events")
		assert.FileExists(t, path)
	}
}
