package sim_test

import (
	"crypto/sha256"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"laggard/test/eval/sim"
	"laggard/topics"
)

// The benchmarks' figures can be compared between versions only while their load stays the same.
func TestTheBenchmarksLoadIsPinned(t *testing.T) {
	busy := sim.Scenario{
		Seed: 1, Length: 5 * time.Minute, SampleEvery: time.Second,
		Cluster: sim.Cluster{Nodes: 6, Slots: 16, CPU: 0.8},
		Work:    sim.Work{Jobs: 2, Load: 1, MapSeconds: 30, Unlike: 1, Waves: 4, Reduces: 0.1, ReduceMaps: 1, SlowStart: 0.8},
		Faults:  []sim.Fault{{Kind: sim.Sudden, From: 20 * time.Second, Factor: 2, Cause: topics.CauseIO}},
	}
	week := sim.Scenario{
		Seed: 1, Length: 5 * time.Hour, SampleEvery: 30 * time.Second,
		Cluster: sim.Cluster{Nodes: 10, Slots: 4, CPU: 0.8, Churn: 0.3},
		Work:    sim.Work{Jobs: 2, Load: 1, MapSeconds: 90, Unlike: 1.5, Waves: 4, Reduces: 0.25, SlowStart: 0.8, Doomed: 0.02},
		Faults:  []sim.Fault{{Node: 1, Kind: sim.Intermittent, From: time.Hour, Factor: 3, Cause: topics.CauseIO}},
	}
	for want, s := range map[string]sim.Scenario{"3703c52330a9": busy, "5214b0c4b868": week} {
		sum := sha256.New()
		for _, e := range collect(t, s.Events()) {
			fmt.Fprintln(sum, e.Time.UnixMilli(), e.Action, e.Attempt, e.Host, e.Progress, e.Reason, e.Executor, e.InputBytes, e.CPUTime)
		}
		for _, m := range collect(t, s.Samples()) {
			fmt.Fprintln(sum, m.Time.UnixMilli(), m.Host, m.CPU.Usage, m.Memory.Used, m.IO.Stall, m.IO.Disks[1].Busy, m.Network.Retransmits, len(m.Processes))
		}
		assert.Equal(t, want, fmt.Sprintf("%x", sum.Sum(nil)[:6]))
	}
}
