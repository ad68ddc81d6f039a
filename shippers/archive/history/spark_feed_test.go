package history

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/shippers/archive/text"
	"laggard/topics"
)

func fed(t *testing.T, log string) (all []topics.TaskEvent) {
	t.Helper()
	feed := NewSparkFeed(func(e topics.TaskEvent) { all = append(all, e) })
	for line := range strings.Lines(log) {
		if feed.Wants([]byte(line)) {
			require.NoError(t, feed.Line([]byte(line)))
		}
	}
	feed.End()
	return all
}

func TestAFeedKeepsTimeInOrderAndEndsAnAttemptWhoseEndWasDropped(t *testing.T) {
	task := func(kind string, stage, id, launch, finish int) string {
		return fmt.Sprintf(`{"Event":"SparkListenerTask%s","Stage ID":%d,"Task End Reason":{"Reason":"Success"},`+
			`"Task Info":{"Task ID":%d,"Host":"a","Launch Time":%d,"Finish Time":%d}}`+"\n", kind, stage, id, launch, finish)
	}
	var got []string
	for _, e := range fed(t, task("Start", 0, 1, 1000, 0)+task("Start", 0, 2, 2000, 0)+task("Start", 1, 3, 2000, 0)+
		task("End", 0, 1, 1000, 1990)+task("End", 0, 1, 1000, 1990)+
		`{"Event":"SparkListenerStageCompleted","Stage Info":{"Stage ID":0}}`+"\n"+task("End", 1, 3, 2000, 500_000)) {
		got = append(got, fmt.Sprint(e.Time.UnixMilli(), " ", e.Action, " ", e.Attempt))
	}
	assert.Equal(t, []string{
		"1000 started 1_tid_1", "2000 started 1_tid_2", "2000 started 1_tid_3", "2000 succeeded 1_tid_1",
		"62000 killed 1_tid_2", "500000 succeeded 1_tid_3", "500000 source_ended ",
	}, got)
}

func TestAFeedTellsWhatAReadingOfTheWholeLogDoes(t *testing.T) {
	corpus := os.Getenv("LAGGARD_CORPUS")
	if corpus == "" {
		t.Skip("LAGGARD_CORPUS is not set")
	}
	paths, err := filepath.Glob(filepath.Join(corpus, "spark", "*"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		file, err := os.Open(path)
		require.NoError(t, err)
		content, err := text.NewReader(file)
		require.NoError(t, err)
		log, err := io.ReadAll(content)
		require.NoError(t, err)
		require.NoError(t, file.Close())
		whole, _, err := events(Spark, string(log))
		require.NoError(t, err)

		times := map[topics.TaskEvent]time.Time{}
		for _, e := range whole {
			at := e.Time
			if e.Time, e.Source = (time.Time{}), topics.EventLogSource(e.Source); e.Action == topics.Started {
				e.InputBytes = 0 // it is known only at the end
			}
			times[e] = at
		}
		live := fed(t, string(log))
		require.Len(t, live, len(whole), path)
		for _, e := range live {
			at := e.Time
			e.Time = time.Time{}
			require.NotZero(t, times[e], "%s: %+v", path, e)
			require.WithinDuration(t, times[e], at, time.Second, "%s: %s %s", path, e.Attempt, e.Action)
		}
	}
}
