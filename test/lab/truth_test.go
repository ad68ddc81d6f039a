package main

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func seconds(from, until int64) period { return period{time.Unix(from, 0), time.Unix(until, 0)} }

func TestTruthRow(t *testing.T) {
	attempts := []mapAttempt{
		{"worker1", seconds(0, 10)}, {"worker1", seconds(10, 40)}, {"worker1", seconds(40, 90)}, {"worker1", seconds(90, 100)},
		{"worker2", seconds(10, 30)}, {"worker2", seconds(30, 50)},
		{"worker3", seconds(20, 30)}, {"worker3", seconds(90, 100)},
	}
	faulty := run{name: "09", job: teraSort, late: true, fault: ioFault, host: "worker1", atPercent: 20}
	for want, fault := range map[string]period{
		"20.000,2,2.00,yes,90.000": seconds(20, 90),          // the median of 30 and 50, over worker2's 20
		"20.000,3,1.50,yes,":       {from: time.Unix(20, 0)}, // just slow enough
		"0.000,4,1.00,no,":         {from: time.Unix(0, 0)},
		"30.000,1,2.50,no,90.000":  seconds(30, 90), // one map is too few
		"50.000,1,0.00,no,90.000":  seconds(50, 90), // and has no peer
		"99.000,0,0.00,no,":        {from: time.Unix(99, 0)},
	} {
		assert.Equal(t, "09,terasort-late,io,worker1,20,"+want, truthRow(faulty, fault, attempts))
	}
	assert.Equal(t, "04,wordcount,,,,,,,no,", truthRow(run{name: "04", job: wordCount}, period{}, attempts))
}

func TestRecordedTruthFollowsFromThePlanAndTheLogs(t *testing.T) {
	folder := recordings{"recordings", truthHeader}
	rows, err := folder.rows()
	require.NoError(t, err)
	require.NotEmpty(t, rows)
	for _, row := range rows {
		cells := strings.Split(row, ",")
		runs, err := suites()["mapreduce"].choose(cells[:1], nil)
		require.NoError(t, err)
		attempts, err := mapAttempts(unpack(t, folder.path("logs", cells[0]+".log.gz")))
		require.NoError(t, err)
		assert.GreaterOrEqual(t, len(attempts), runs[0].maps())
		assert.Equal(t, row, truthRow(runs[0], period{fromEpoch(t, cells[5]), fromEpoch(t, cells[9])}, attempts))
	}
}

func TestRecordingsKeepRunsInOrder(t *testing.T) {
	folder := recordings{filepath.Join(t.TempDir(), "new"), truthHeader}
	require.NoError(t, folder.add("02", "02,terasort", []byte("samples")))
	require.NoError(t, folder.add("01", "01,wordcount", nil))
	names, err := folder.names()
	require.NoError(t, err)
	assert.Equal(t, []string{"01", "02"}, names)
	assert.Equal(t, "samples", unpack(t, folder.path("samples", "02.jsonl.gz")))

	require.NoError(t, writeFile(folder.path("truth.csv"), "host,label\n"))
	assert.ErrorContains(t, folder.add("03", "03,grep", nil), "name another folder")
}

func fromEpoch(t *testing.T, cell string) time.Time {
	t.Helper()
	if cell == "" {
		return time.Time{}
	}
	millis, err := strconv.ParseInt(strings.Replace(cell, ".", "", 1), 10, 64)
	require.NoError(t, err)
	return time.UnixMilli(millis)
}

func unpack(t *testing.T, path string) string {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	packed, err := gzip.NewReader(file)
	require.NoError(t, err)
	text, err := io.ReadAll(packed)
	require.NoError(t, err)
	return string(text)
}
