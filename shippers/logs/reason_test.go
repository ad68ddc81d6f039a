package logs

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

func last(t *testing.T, log ...string) topics.TaskEvent {
	t.Helper()
	events, _ := parse(time.UTC, strings.Join(log, ""))
	require.NotEmpty(t, events)
	return events[len(events)-1]
}

func TestAnExecutorsEndIsItsOwnMemoryOnlyWhereTheSchedulerSaysSo(t *testing.T) {
	for why, want := range map[string]topics.Reason{
		"Container killed by YARN for exceeding memory limits. 5.5 GB of 5.5 GB physical memory used.": topics.OverMemory,
		"Container killed by YARN for exceeding physical memory limits. 9.1 GB of 9 GB":                topics.OverMemory,
		"Container [pid=7,containerID=c] is running beyond virtual memory limits.":                     topics.OverMemory,
		"Container [pid=7,containerID=c] is running 4096B beyond the 'PHYSICAL' memory limit.":         topics.OverMemory,
		"Container from a bad node: c on host: node-a. Exit status: 52. Diagnostics:":                  topics.OverMemory,
		"Container from a bad node: c on host: node-a. Exit status: 137. Diagnostics:":                 topics.ExecutorLost,
		"Executor heartbeat timed out after 130000 ms":                                                 topics.ExecutorLost,
		"Container c on host: node-a was preempted.":                                                   topics.Preempted,
		"worker lost: Not receiving heartbeat for 60 seconds":                                          topics.OnLost,
	} {
		for _, end := range []string{
			"Lost task 0.0 in stage 0.0 (TID 5) (node-a executor 1): ExecutorLostFailure (executor 1 exited) Reason: " + why,
			"Task 5 failed because while it was being computed, its executor exited",
		} {
			e := last(t, sparkStart(1, 0, 5), driver(2, "YarnScheduler", "Lost executor 1 on node-a: "+why), driver(2, "TaskSetManager", end))
			assert.Equal(t, []string{string(want), "1", "1_tid_5"}, []string{string(e.Reason), e.Executor, e.Attempt}, why)
		}
	}
}

func TestAContainersReasonIsFoundBeforeOrAfterItsAttemptsMove(t *testing.T) {
	why := diagnose(2, "m_0_0", "Container [pid=7,containerID=c] is running beyond physical memory limits.")
	moved := move(2, "m_0_0", "RUNNING", "FAIL_CONTAINER_CLEANUP")
	for _, end := range []string{why + moved, moved + why} {
		e := last(t, opening(1), launch(1, "m_0_0", "a"), end)
		assert.Equal(t, []string{"failed", "memory_limit", "container_e08_7_0001_01_000002"}, []string{string(e.Action), string(e.Reason), e.Executor})
	}
	assert.Equal(t, "2 failed m_0_0 a", told(opening(1), launch(1, "m_0_0", "a"), moved, am(4, "JobImpl", "no diagnostics came"))[1])
}

func TestAFailedFetchNamesItsReaderAndItsSource(t *testing.T) {
	tooMany := "Too many fetch failures. Failing the attempt. Last failure reported by @r_0_0 from host reader"
	blamed := am(3, "TaskAttemptImpl", "@2_00_0_0 blamed for read error from @2_02_0_0 at inputIndex 0")
	for name, log := range map[string]string{
		"spark": strings.Replace(sparkStart(1, 0, 5), "node-a", "reader", 1) + driver(2, "TaskSetManager",
			"Lost task 0.0 in stage 0.0 (TID 5) (reader executor 1): FetchFailed(BlockManagerId(2, Source, 7337, None), shuffleId=0"),
		"mapreduce": opening(2) + launch(1, "m_0_0", "source") + launch(1, "m_1_0", "source") + succeed(2, "m_0") + succeed(2, "m_1") +
			launch(4, "r_0_0", "reader") + diagnose(5, "m_0_0", tooMany) + diagnose(5, "m_1_0", tooMany),
		"tez": tezPlan() + tezStart(1, "2_00_0_0", "source") + tezFinish(2, "2_00_0_0", "SUCCEEDED") + tezStart(2, "2_02_0_0", "reader") + blamed + blamed,
	} {
		e := last(t, log)
		assert.Equal(t, []string{"failed", "fetch_failed", "reader", "source"}, []string{string(e.Action), string(e.Reason), e.Host, e.FetchFrom}, name)
		assert.Equal(t, 1, strings.Count(strings.Join(told(log), "\n"), "fetch_failed"), name)
	}
}

func TestTezCountersAreReadFromTheAttemptsLineOrTheTasks(t *testing.T) {
	const counters = ", counters=Counters: 3, GC_TIME_MILLIS=34, HDFS_BYTES_READ=700, CPU_MILLISECONDS=2670"
	for _, end := range []string{
		tezFinish(2, "2_00_0_0", "SUCCEEDED"+counters),
		tezFinish(2, "2_00_0_0", "SUCCEEDED") + tezEvent(2, "TASK_FINISHED", "status=SUCCEEDED, successfulAttemptID=@2_00_0_0"+counters),
	} {
		e := last(t, tezPlan(), tezStart(1, "2_00_0_0", "a"), end)
		assert.Equal(t, topics.Succeeded, e.Action)
		assert.EqualValues(t, 700, e.InputBytes)
		assert.Equal(t, []time.Duration{2670 * time.Millisecond, 34 * time.Millisecond}, []time.Duration{e.CPUTime, e.GCTime})
	}
}
