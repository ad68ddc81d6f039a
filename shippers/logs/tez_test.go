package logs

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"laggard/topics"
)

func tezEvent(at float64, event, fields string) string {
	return fmt.Sprintf("%s [INFO] [Dispatcher thread {Central}] |HistoryEventHandler.criticalEvents|: [HISTORY][DAG:dag_7_0001_2][Event:%s]: %s\n",
		stamp(at, "2006-01-02 15:04:05,000"), event, strings.ReplaceAll(fields, "@", "attempt_7_0001_"))
}

func tezStart(at float64, id, host string) string {
	return tezEvent(at, "TASK_ATTEMPT_STARTED", "vertexName=V"+id[2:4]+", taskAttemptId=@"+id+", startTime=1, containerId=c, nodeId="+host+":1")
}

func tezFinish(at float64, id, rest string) string {
	return tezEvent(at, "TASK_ATTEMPT_FINISHED", "vertexName=V, taskAttemptId=@"+id+", timeTaken=1, status="+rest)
}

// tezPlan has a table broadcast (00) to a scan (01) that feeds a reducer (02).
func tezPlan() string {
	return am(0, "DAGAppMaster", "Running DAG: query") + tezEvent(0, "DAG_SUBMITTED", "dagID=dag_7_0001_2") +
		tezEvent(0, "VERTEX_INITIALIZED", "vertexName=V01, vertexId=vertex_7_0001_2_01, additionalInputsCount=1") +
		am(0, "VertexImpl", "Triggering start event for vertex: vertex_7_0001_2_00 [V00] with distanceFromRoot: 0") +
		am(0, "VertexImpl", "Source vertex started: vertex_7_0001_2_00 for vertex: vertex_7_0001_2_01 [V01] numStartedSources: 1") +
		am(0, "VertexImpl", "Source vertex started: vertex_7_0001_2_01 for vertex: vertex_7_0001_2_02 [V02] numStartedSources: 1")
}

func tezQuery() string {
	done := func(at float64, v string) string {
		return tezEvent(at, "VERTEX_FINISHED", "vertexName=V, vertexId=vertex_7_0001_2_"+v+", status=SUCCEEDED, diagnostics=")
	}
	return tezPlan() + tezStart(1, "2_00_0_0", "node-a") + tezStart(1, "2_01_0_0", "node-b") +
		tezFinish(2, "2_00_0_0", "SUCCEEDED, counters=Counters: 2, HDFS_BYTES_READ=700, X=1") + done(2, "00") +
		tezStart(3, "2_01_1_0", "node-a") + tezStart(3, "2_02_0_0", "node-a") + done(8, "01") +
		tezFinish(9, "2_02_0_0", "SUCCEEDED, counters=Counters: 3, HDFS_BYTES_READ=5, SHUFFLE_BYTES=40, X=1") +
		tezEvent(10, "DAG_FINISHED", "status=SUCCEEDED")
}

func TestATezAttemptWaitsForTheVerticesThatFeedIt(t *testing.T) {
	assert.Equal(t, []string{
		"1 started 2_00_0_0 node-a", "1 started 2_01_0_0 node-b waits", "2 succeeded 2_00_0_0 node-a",
		"3 started 2_01_1_0 node-a", "3 started 2_02_0_0 node-a reduce waits", "8 released 2_02_0_0 node-a",
		"9 succeeded 2_02_0_0 node-a", "10 source_ended",
	}, told(tezQuery()))
}

func TestATezSuccessCarriesItsInputSize(t *testing.T) {
	events, _ := parse(time.UTC, tezQuery())
	assert.Equal(t, topics.TaskEvent{
		Time: noon.Add(2 * time.Second), Action: topics.Succeeded, Source: "dag_7_0001_2", Job: "application_7_0001", Stage: "2/V00",
		Task: "task_7_0001_2_00_0", Attempt: "attempt_7_0001_2_00_0_0", Host: "node-a", Start: noon.Add(time.Second), InputBytes: 700,
		Executor: "c",
	}, events[2])
	assert.EqualValues(t, 40, events[6].InputBytes)
}

func TestATezVertexWithUnknownInputsIsNeverTimed(t *testing.T) {
	assert.Equal(t, []string{"1 started 2_05_0_0 a reduce waits"},
		told(tezStart(1, "2_05_0_0", "a"), tezEvent(2, "VERTEX_FINISHED", "vertexId=vertex_7_0001_2_04, status=SUCCEEDED")))
}

func TestATezVertexThatNeedsNoInitializerIsARootUnlessAVertexFeedsIt(t *testing.T) {
	direct := func(v string) string {
		return am(0, "VertexImpl", "Directly initializing vertex: vertex_7_0001_2_"+v+" [V]") +
			tezEvent(0, "VERTEX_INITIALIZED", "vertexName=V, vertexId=vertex_7_0001_2_"+v+", additionalInputsCount=1")
	}
	assert.Equal(t, []string{"1 started 2_05_0_0 a", "1 started 2_01_0_0 a waits"},
		told(tezPlan(), direct("05"), direct("01"), tezStart(1, "2_05_0_0", "a"), tezStart(1, "2_01_0_0", "a")))
}

func TestTezTellsWhyAnAttemptEnded(t *testing.T) {
	for fields, want := range map[string][]string{
		"KILLED, errorEnum=TERMINATED_EFFECTIVE_SPECULATION, diagnostics=":          {"2 killed 2_00_0_0 a lost_race"},
		"FAILED, taskFailureType=FATAL, errorEnum=APPLICATION_ERROR, diagnostics=x": {"2 failed 2_00_0_0 a"},
		"FAILED, errorEnum=INPUT_READ_ERROR, diagnostics=":                          {"2 failed 2_00_0_0 a fetch_failed"},
		"KILLED, errorEnum=NODE_FAILED, diagnostics=":                               {"2 killed 2_00_0_0 a node_lost", "2 node_lost a"},
		"KILLED, errorEnum=NODE_FAILED, diagnostics=Node blacklisted":               {"2 killed 2_00_0_0 a"},
	} {
		assert.Equal(t, want, told(tezPlan(), tezStart(1, "2_00_0_0", "a"), tezFinish(2, "2_00_0_0", fields))[1:])
	}
}
