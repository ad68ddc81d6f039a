package history

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func tezLine(at int, event, kind, id, host, info string) string {
	return fmt.Sprintf(`{"entity":"%s_7_1_%s","entitytype":"TEZ_X","relatedEntities":[{"entity":%q,"entitytype":"nodeId"},{"entity":"c","entitytype":"containerId"}],`+
		`"events":[{"ts":%d,"eventtype":%q}],"otherinfo":{%s}}`+"\x01\n", kind, id, host, at, event, info)
}

func tezHistory() string {
	const counters = `"counters":{"counterGroups":[{"counters":[{"counterName":"HDFS_BYTES_READ","counterValue":8},` +
		`{"counterName":"SHUFFLE_BYTES","counterValue":3},{"counterName":"CPU_MILLISECONDS","counterValue":5}]}]}`
	return tezLine(1, "DAG_SUBMITTED", "dag", "2", "", `"dagPlan":{"vertices":[{"vertexName":"M","additionalInputs":[{"name":"t"}]},{"vertexName":"R"}],`+
		`"edges":[{"inputVertexName":"M","outputVertexName":"R"}]}`) +
		tezLine(2, "VERTEX_INITIALIZED", "vertex", "2_00", "", `"vertexName":"M"`) + tezLine(2, "VERTEX_INITIALIZED", "vertex", "2_01", "", `"vertexName":"R"`) +
		tezLine(5, "TASK_ATTEMPT_FINISHED", "attempt", "2_00_0_0", "", `"status":"FAILED","nodeId":"c:1"`) +
		tezLine(10, "TASK_ATTEMPT_STARTED", "attempt", "2_00_0_1", "A:1", "") + tezLine(15, "TASK_ATTEMPT_STARTED", "attempt", "2_01_0_0", "b:1", "") +
		tezLine(20, "TASK_ATTEMPT_FINISHED", "attempt", "2_00_0_1", "", `"status":"SUCCEEDED"`) +
		tezLine(21, "TASK_FINISHED", "task", "2_00_0", "", `"successfulAttemptId":"attempt_7_1_2_00_0_1",`+counters) +
		tezLine(22, "VERTEX_FINISHED", "vertex", "2_00", "", `"status":"SUCCEEDED"`) +
		tezLine(25, "TASK_ATTEMPT_FINISHED", "attempt", "2_00_0_1", "", `"status":"KILLED","taskAttemptErrorEnum":"NODE_FAILED"`) +
		tezLine(30, "TASK_ATTEMPT_FINISHED", "attempt", "2_01_0_0", "", `"status":"SUCCEEDED",`+counters)
}

func TestTezsHistoryTellsWhatItsLogWould(t *testing.T) {
	assert.True(t, IsTez([]byte(tezHistory())))
	assert.Equal(t, []string{
		"5 failed 2_00_0_0 c", "10 started 2_00_0_1 a", "15 started 2_01_0_0 b", "20 succeeded 2_00_0_1 a 8B reduce=false",
		"22 released 2_01_0_0 b", "25 node_lost a", "30 succeeded 2_01_0_0 b 3B reduce=true", "30 source_ended",
	}, told(t, Tez, tezHistory()))
	all, _, err := events(Tez, tezHistory())
	require.NoError(t, err)
	e := all[3]
	assert.Equal(t, []string{"dag_7_1_2", "application_7_1", "2/M", "task_7_1_2_00_0", "c"}, []string{e.Source, e.Job, e.Stage, e.Task, e.Executor})
	assert.Equal(t, 5*time.Millisecond, e.CPUTime)
}

func FuzzAnyTezHistoryIsInTimeOrder(f *testing.F) {
	f.Add(tezHistory())
	f.Fuzz(func(t *testing.T, file string) {
		all, _, err := events(Tez, file)
		require.NoError(t, err)
		for i := 1; i < len(all); i++ {
			require.False(t, all[i].Source == all[i-1].Source && all[i].Time.Before(all[i-1].Time))
		}
	})
}
