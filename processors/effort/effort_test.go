package effort

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

var (
	noon     = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	verdicts = []topics.Verdict{{Host: "peer", State: topics.Healthy}, {Host: "x", State: topics.Slow}}
)

// finish adds an attempt that spent all its time on the CPU, twice as two logs may tell of it.
func (l *Ledger) finish(host string, n int, took time.Duration, bytes int64) {
	for range 2 {
		l.Add(&topics.TaskEvent{
			Time: noon, Start: noon.Add(-took), Action: topics.Succeeded, Job: "j", Stage: "s", Attempt: fmt.Sprint(host, n), Host: host, CPUTime: took, InputBytes: bytes,
		})
	}
}

func withPeers() *Ledger {
	var l Ledger
	for n := range 4 {
		l.finish("peer", n, 10*time.Second, 100)
	}
	return &l
}

func TestOnlyLongAttemptsAreSetAgainstTheirPeers(t *testing.T) {
	l := withPeers()
	l.finish("x", 0, 11*time.Second, 100)
	l.finish("x", 1, 20*time.Second, 100)
	assert.Zero(t, l.Work(noon, verdicts)[0].Own, "one says too little")
	l.finish("x", 2, 40*time.Second, 100)
	assert.Equal(t, []topics.Work{{
		Host: "x", Own: topics.Effort{Elapsed: 30, CPU: 30, InputBytes: 100}, Peers: topics.Effort{Elapsed: 10, CPU: 10, InputBytes: 100},
	}}, l.Work(noon, verdicts))
}

func TestAnAttemptThatReadMoreIsNotLong(t *testing.T) {
	l := withPeers()
	l.finish("x", 0, 30*time.Second, 300)
	l.finish("x", 1, 30*time.Second, 300)
	assert.Zero(t, l.Work(noon, verdicts)[0].Own)
}

func TestTheLatestJobsComeFirstAndTheRestIsForgotten(t *testing.T) {
	l := withPeers()
	for _, job := range "abcdefd" {
		l.Add(&topics.TaskEvent{Action: topics.Started, Host: "x", Job: string(job)})
	}
	assert.Equal(t, []string{"d", "f", "e", "c", "b"}, l.Work(noon, verdicts)[0].Jobs)
	require.Len(t, l.Stages, 1)
	l.Work(noon.Add(2*time.Hour), verdicts[1:])
	assert.Empty(t, l.Stages)
	assert.Len(t, l.Nodes, 1)
}
