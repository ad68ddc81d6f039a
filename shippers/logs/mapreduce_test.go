package logs

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

// am writes a line of an AM's log, in which @ stands for the start of an attempt's id.
func am(at float64, class, message string) string {
	return fmt.Sprintf("%s INFO [IPC Server handler 3: on [40]0] org.apache.hadoop.%s: %s\n",
		stamp(at, "2006-01-02 15:04:05,000"), class, strings.ReplaceAll(message, "@", "attempt_7_0001_"))
}

func opening(maps int) string {
	return am(0, "MRAppMaster", "Created MRAppMaster for application appattempt_7_0001_000001") +
		am(0, "JobImpl", fmt.Sprintf("Input size for job job_7_0001 = 900. Number of splits = %d", maps))
}

func place(at float64, id, host string) string {
	return am(at, "TaskAttemptImpl", "TaskAttempt: [@"+id+"] using containerId: [container_e08_7_0001_01_000002 on NM: ["+host+":8041]")
}

func move(at float64, id, from, to string) string {
	return am(at, "TaskAttemptImpl", "@"+id+" TaskAttempt Transitioned from "+from+" to "+to)
}

func launch(at float64, id, host string) string {
	return place(at, id, host) + move(at, id, "ASSIGNED", "RUNNING")
}

func task(at float64, id, from, to string) string {
	return am(at, "TaskImpl", "task_7_0001_"+id+" Task Transitioned from "+from+" to "+to)
}

func succeed(at float64, taskID string) string {
	return move(at, taskID+"_0", "RUNNING", "SUCCESS_FINISHING_CONTAINER") + task(at, taskID, "RUNNING", "SUCCEEDED") +
		move(at+1, taskID+"_0", "SUCCESS_FINISHING_CONTAINER", "SUCCEEDED")
}

func progress(at float64, id, value string) string {
	return am(at, "TaskAttemptListenerImpl", "Progress of TaskAttempt @"+id+" is : "+value)
}

func diagnose(at float64, id, text string) string {
	return am(at, "TaskAttemptImpl", "Diagnostics report from @"+id+": "+text)
}

func wordCount() string {
	return opening(2) + launch(1, "m_0_0", "Worker-A") + launch(1, "m_1_0", "worker-b") + succeed(10, "m_0") +
		launch(12, "r_0_0", "worker-a") + succeed(20, "m_1") + launch(22, "r_1_0", "worker-b") + succeed(30, "r_0") + succeed(32, "r_1") +
		am(34, "JobImpl", "job_7_0001Job Transitioned from COMMITTING to SUCCEEDED")
}

func lostNode() string {
	return opening(2) + launch(1, "m_0_0", "worker-a") + launch(1, "m_1_0", "worker-a") + succeed(5, "m_0") +
		am(9, "RMContainerAllocator", "Killing taskAttempt:@m_1_0 because it is running on unusable node:Worker-A:8041") +
		am(9, "JobImpl", "TaskAttempt killed because it ran on unusable node Worker-A:8041. AttemptId:@m_0_0") +
		move(9, "m_1_0", "RUNNING", "KILL_CONTAINER_CLEANUP") + move(9, "m_0_0", "SUCCEEDED", "KILLED") +
		diagnose(9, "m_1_0", "Container released on a *lost* node") + move(10, "m_1_0", "KILL_TASK_CLEANUP", "KILLED")
}

func TestAReduceWaitsUntilTheLastMapSucceeds(t *testing.T) {
	assert.Equal(t, []string{
		"1 started m_0_0 worker-a", "1 started m_1_0 worker-b", "10 succeeded m_0_0 worker-a",
		"12 started r_0_0 worker-a reduce waits", "20 succeeded m_1_0 worker-b", "20 released r_0_0 worker-a",
		"22 started r_1_0 worker-b reduce", "30 succeeded r_0_0 worker-a", "32 succeeded r_1_0 worker-b", "34 source_ended",
	}, told(wordCount()))
}

func TestAnOutcomeCarriesTheWholeAttempt(t *testing.T) {
	events, _ := parse(time.UTC, opening(1)+launch(1, "m_3_0", "a")+progress(2, "m_3_0", "0.1")+progress(3, "m_3_0", "9.5E-1")+succeed(4, "m_3"))
	assert.Equal(t, topics.TaskEvent{
		Time: noon.Add(4 * time.Second), Action: topics.Succeeded, Source: "appattempt_7_0001_000001", Job: "application_7_0001",
		Stage: "map", Task: "task_7_0001_m_3", Attempt: "attempt_7_0001_m_3_0", Host: "a", Start: noon.Add(time.Second), Progress: 0.95,
		Executor: "container_e08_7_0001_01_000002",
	}, events[len(events)-1])
}

func TestProgressIsToldAtMostEveryFiveSeconds(t *testing.T) {
	assert.Equal(t, []string{"1 started m_0_0 a", "2 progress m_0_0 a", "7 progress m_0_0 a"}, told(
		opening(1), launch(1, "m_0_0", "a"), progress(2, "m_0_0", "0.0"), progress(6.9, "m_0_0", "0.2"), progress(7, "m_0_0", "0.3"),
		progress(20, "m_0_0", "9.742042"), progress(30, "m_0_0", "NaN")))
}

func TestALostNodeIsToldOnceAndRevokesNoOutcome(t *testing.T) {
	assert.Equal(t, []string{"5 succeeded m_0_0 worker-a", "9 node_lost worker-a", "9 killed m_1_0 worker-a node_lost"}, told(lostNode())[2:])
}

func TestEachWordingOfALostNodeIsEnough(t *testing.T) {
	for _, wording := range []string{
		am(9, "RMContainerAllocator", "Killing taskAttempt:@m_0_0 because it is running on unusable node:a.example:1"),
		am(9, "JobImpl", "TaskAttempt killed because it ran on unusable node a.example:1. AttemptId:@m_9_0"),
		diagnose(9, "m_0_0", "Container released on a *lost* node"),
		move(8, "m_0_0", "RUNNING", "KILLED") + diagnose(9, "m_0_0", "[2026-03-01 12:00:09.000]Container released on a *lost* node"),
	} {
		assert.Contains(t, told(opening(1), launch(1, "m_0_0", "a.example"), wording), "9 node_lost a.example", wording)
	}
}

func TestAReasonLoggedBeforeTheOutcomeIsKept(t *testing.T) {
	for line, want := range map[string]string{
		am(2, "TaskImpl", "Issuing kill to other attempt @r_0_0"):                           " lost_race",
		am(2, "RMContainerAllocator", "Preempting @r_0_0"):                                  " preempted",
		diagnose(2, "r_0_0", "AttemptID:@r_0_0 Timed out after 600 secs"):                   " timed_out",
		diagnose(2, "r_0_0", "AttemptID:@r_0_0 task timeout set: 600s, taskTimedOut: true"): " timed_out",
		diagnose(2, "r_0_0", "Error: Shuffle$ShuffleError: error in shuffle"):               " fetch_failed",
		diagnose(2, "r_0_0", "Error: java.lang.ArithmeticException"):                        "",
	} {
		assert.Equal(t, []string{"3 failed r_0_0 a" + want},
			told(opening(1), launch(1, "r_0_0", "a"), line, move(3, "r_0_0", "RUNNING", "FAIL_CONTAINER_CLEANUP"))[1:])
	}
}

func TestALostMapOutputMakesNewReducesWait(t *testing.T) {
	got := told(opening(1), launch(1, "m_0_0", "a"), succeed(5, "m_0"), task(7, "m_0", "SUCCEEDED", "SCHEDULED"),
		launch(8, "r_0_0", "b"), task(20, "m_0", "RUNNING", "SUCCEEDED"))
	assert.Equal(t, []string{"8 started r_0_0 b reduce waits", "20 released r_0_0 b"}, got[2:])
}

func TestRecoveredMapsAreCountedButNotTold(t *testing.T) {
	assert.Equal(t, []string{"2 started r_0_1000 b reduce"}, told(
		opening(1), place(1, "m_0_0", "a"), move(1, "m_0_0", "NEW", "SUCCEEDED"), task(1, "m_0", "NEW", "SUCCEEDED"),
		am(1, "TaskAttemptImpl", "@r_0_0 transitioned from state NEW to FAILED, event type is TA_RECOVER and nodeId=a:1"),
		launch(2, "r_0_1000", "b")))
}

func TestAnAttemptThatNeverRanFailsOnlyWhereItsHostIsKnown(t *testing.T) {
	failed := func(id, from, node string) string {
		return am(5, "TaskAttemptImpl", "@"+id+" transitioned from state "+from+" to FAILED, event type is E and nodeId="+node)
	}
	log := opening(4) + failed("m_0_0", "ASSIGNED", "a:1") +
		move(5, "m_1_0", "ASSIGNED", "FAIL_CONTAINER_CLEANUP") + failed("m_1_0", "FAIL_TASK_CLEANUP", "b:1") +
		failed("m_2_0", "ASSIGNED", "Not-assigned") + move(5, "m_3_0", "UNASSIGNED", "KILLED") +
		failed("m_4_0", "SUCCEEDED", "c:1")
	assert.Equal(t, []string{"5 failed m_0_0 a", "5 failed m_1_0 b"}, told(log))
	events, _ := parse(time.UTC, log)
	assert.Zero(t, events[0].Start)
}

func TestAnUberJobTellsOfNoAttempt(t *testing.T) {
	assert.Empty(t, told(opening(1), am(0, "JobImpl", "Uberizing job job_7_0001: 1m+1r tasks"), launch(1, "m_0_0", "a"), succeed(2, "m_0")))
}

func TestALogWhoseStartRolledAwayIsStillRead(t *testing.T) {
	events, _ := parse(time.UTC, launch(1, "r_0_1000", "a"))
	require.Len(t, events, 1)
	assert.Equal(t, "appattempt_7_0001_000002", events[0].Source)
	assert.True(t, events[0].Waits, "the number of maps is unknown")
}

func TestOnlyItsHostIsKeptOfAnAttemptThatSucceeded(t *testing.T) {
	_, p := parse(time.UTC, opening(2)+launch(1, "m_0_0", "a")+succeed(2, "m_0"))
	m, ok := p.reader.(*mapReduce)
	require.True(t, ok)
	assert.Zero(t, len(m.running)+len(m.unlaunched))
}
