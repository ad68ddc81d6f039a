package host

import (
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASleeperIsNotReadAgainUntilItRuns(t *testing.T) {
	n := newNode(t, Config{}, processes(running{pid: 10, name: "sleeper"}))
	ran := int64(1)
	n.sampler.processes.cpuClock = func(int) int64 { return ran }
	n.after(scanEvery, nil)
	assert.Empty(t, n.after(scanEvery, processes(running{pid: 10, name: "stress", ticks: 1000})).Processes, "its clock stands still")

	ran++
	top := n.after(scanEvery, nil).Processes
	require.Len(t, top, 1)
	assert.Equal(t, "stress", top[0].Name)
	reads(t, 0.5, top[0].CPU)
}

func TestASleeperIsReadAgainIfItIsLargeOrOrphaned(t *testing.T) {
	quarter := 4 * gib / os.Getpagesize()
	n := newNode(t, Config{}, processes(running{pid: 1, name: "init"}, running{pid: 10, name: "large", pages: 2 * quarter},
		running{pid: 20, name: "parent"}, running{pid: 21, parent: 20, name: "child"}))
	n.sampler.processes.cpuClock = func(int) int64 { return 1 }
	n.after(2*time.Second, nil)

	require.NoError(t, os.RemoveAll(n.root+"/proc/20"))
	top := n.after(scanEvery, processes(running{pid: 10, name: "large", pages: quarter}, running{pid: 21, parent: 1, name: "child"})).Processes
	require.Len(t, top, 1)
	reads(t, 0.25, top[0].Memory)
	assert.Equal(t, 1, n.sampler.processes.seen[21].parent)
}

func TestCPUClocksAreAskedOnlyForOurOwnNamespace(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	assert.Positive(t, cpuClockFor("/proc")(os.Getpid()))
	outer := newNode(t, Config{}, files{"proc/self/status": "Name:\tlaggard\nNSpid:\t4321\t7\n"})
	assert.Zero(t, outer.sampler.processes.cpuClock(os.Getpid()))
}
