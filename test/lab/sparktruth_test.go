package main

import (
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSparkTruthComparesWithinAStage(t *testing.T) {
	task := func(kind string, stage int, host string, from, until int64) sparkTask {
		made := sparkTask{Type: kind, Stage: stage}
		made.Info.Host, made.Info.Launch, made.Info.Finish, made.End.Reason = host, from*1000, until*1000, "Success"
		return made
	}
	unfetched := task(joinTask, 2, "worker2", 30, 90)
	unfetched.End.Reason, unfetched.End.Server.Host = "FetchFailed", "worker3"
	tasks := []sparkTask{
		task(scanTask, 0, "worker1", 10, 14), task(scanTask, 0, "worker2", 10, 12), task(scanTask, 0, "worker3", 10, 11),
		task(scanTask, 1, "worker1", 20, 30), task(scanTask, 1, "worker2", 20, 30),
		task(joinTask, 2, "worker1", 30, 39), task(joinTask, 2, "worker2", 30, 33), unfetched, unfetched,
	}
	for _, c := range []struct {
		host string
		from int64
		want string
	}{
		{"worker1", 10, "10.000,2,1.50,1,3.00,0,yes"}, // the median of 2x and 1x
		{"worker1", 20, "20.000,1,1.00,1,3.00,0,no"},  // one join is too few
		{"worker3", 20, "20.000,0,0.00,0,0.00,2,yes"},
	} {
		r := run{name: "02", half: tune, job: plainJoin, fault: cpuFault, strength: 2, host: c.host}
		row := sparkTruthRow(r, period{from: time.Unix(c.from, 0)}, tasks, []float64{1, 2, 9})
		assert.Equal(t, "02,tune,join,cpu,2,"+c.host+","+c.want+",9,3,2.0,9.0", row)
	}
}

func TestRecordedSparkTruthFollowsFromThePlanAndTheLogs(t *testing.T) {
	s, folder := suites()["spark"], recordings{"recordings/spark", sparkTruthHeader}
	rows, err := folder.rows()
	require.NoError(t, err)
	require.NotEmpty(t, rows)
	for _, row := range rows {
		cells := strings.Split(row, ",")
		runs, err := s.choose(cells[:1], nil)
		require.NoError(t, err)
		tasks, err := sparkTasks([]byte(unpack(t, folder.path("logs", cells[0]+".jsonl.gz"))))
		require.NoError(t, err)
		again := strings.Split(sparkTruthRow(runs[0], period{from: fromEpoch(t, cells[6])}, tasks, nil), ",")
		logged := len(cells) - 3 // the rest could be measured only live
		assert.Equal(t, cells[:logged], again[:logged])
	}
}

func TestStripEventLog(t *testing.T) {
	packer, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	stripped, err := stripEventLog(packer.EncodeAll([]byte(`{"Event":"SparkListenerEnvironmentUpdate","Spark Properties":{}}
{"Event":"SparkListenerTaskEnd","Task Info":{"Accumulables":[{"ID":1}],"Host":"Details","Launch Time":1798357068803},"Details":"x"}
`), nil))
	require.NoError(t, err)
	assert.Equal(t, []string{`{"Event":"SparkListenerTaskEnd","Task Info":{"Host":"Details","Launch Time":1798357068803}}`, ""},
		strings.Split(string(stripped), "\n"))
}
