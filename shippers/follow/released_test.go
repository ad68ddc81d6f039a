package follow

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

func TestTheReleasesCheckpointSendsOnlyWhatIsNew(t *testing.T) {
	n := newNode(t)
	state, err := os.ReadFile("testdata/checkpoint-1.json")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(n.opts.Checkpoint, bytes.ReplaceAll(state, []byte("/yarn/logs"), []byte(n.opts.Dirs[0])), 0o600))
	sent, err := os.ReadFile("testdata/syslog")
	require.NoError(t, err)
	n.append(filepath.Join(n.opts.Dirs[0], "application_1798249334787_0005/container_1798249334787_0005_01_000001/syslog"),
		string(sent), string(bytes.ReplaceAll(sent[bytes.IndexByte(sent, '\n')+1:], []byte("m_00000"), []byte("m_00007"))))

	n.start().pass(time.Second)
	var tasks []string
	for _, e := range n.out.events {
		if e.Action == topics.Started {
			tasks = append(tasks, e.Task)
		}
	}
	assert.Equal(t, []string{"task_1798249334787_0005_m_000070", "task_1798249334787_0005_m_000071"}, tasks)
	assert.Equal(t, time.Date(2026, 12, 26, 21, 14, 3, 240318267, time.UTC), n.follower.checkpoint.Since)
}

func TestACheckpointThatCannotBeReadStopsTheStartUntilItIsDeleted(t *testing.T) {
	n, _ := running(t)
	n.stop()
	for _, damaged := range []string{`{"logs":`, "", "{}"} {
		require.NoError(t, os.WriteFile(n.opts.Checkpoint, []byte(damaged), 0o600))
		_, err := New(n.opts, &outbox{}, slog.New(slog.DiscardHandler), n.now)
		require.ErrorContains(t, err, "cannot read the checkpoint "+n.opts.Checkpoint)
	}
	require.NoError(t, os.Remove(n.opts.Checkpoint))
	assert.Equal(t, "1", n.start().sent())
}
