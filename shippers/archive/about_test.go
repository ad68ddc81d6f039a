package archive

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"laggard/topics"
)

// about returns the name, user and queue of the first attempt, and checks that no other event has them.
func about(t *testing.T, path string) (first [3]string) {
	t.Helper()
	events, _ := read(t, path)
	for _, e := range events {
		if told := [3]string{e.JobName, e.User, e.Queue}; e.Action != topics.Started {
			assert.Zero(t, told)
		} else if first == [3]string{} {
			first = told
		}
	}
	return first
}

func TestTheLabsLogsDescribeTheirJobs(t *testing.T) {
	for path, want := range map[string][3]string{
		"../replay/recording/logs/05.log.gz": {"", "root", "root.default"},
		"testdata/spark-4.3-driver.log.gz":   {"lab", "", ""},
		"testdata/spark-4.3-events.zstd":     {"lab", "", ""},
	} {
		assert.Equal(t, want, about(t, path), path)
	}
}

func TestOtherPeoplesLogsDescribeTheirJobs(t *testing.T) {
	for path, want := range map[string][3]string{
		"cases/inputs/real-emr-10-nodes":                  {"Kmeans", "hadoop", "default"},
		"jhist/binary/blk_1073741834.jhist":               {"word count", "HP", "default"},
		"cases/inputs/format-tez-history":                 {"ubuntu_20160929030409_321d2d0a-934c-40c1-ad17-49ec6595d69f:1", "ubuntu", ""},
		"tez":                                             {"ubuntu_20161001062303_2a4fb8f5-05db-4930-b47d-de8f91987230:1", "", ""},
		"spark/eventlog_4nodes_8cores_dynamic_alloc.zstd": {"Spark shell", "user1", "default"},
	} {
		assert.Equal(t, want, about(t, corpus(t, path)), path)
	}
}

func TestTwoFilesOnOneJobFillEachOthersGaps(t *testing.T) {
	dir := folder(t, map[string]string{
		"syslog":    syslog(1, time.Unix(1773567000, 0).UTC(), 2),
		"tasks.csv": "host,job,stage,task,start,end,status,job_name\na,application_7_1,other,t,1773569000,1773569010,ok,nightly\n",
	})
	assert.Equal(t, "nightly", about(t, dir)[0])
}
