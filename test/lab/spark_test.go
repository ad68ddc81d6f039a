package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

func TestMatchSpark(t *testing.T) {
	ran, err := sparkTasks([]byte(`{"Event":"SparkListenerTaskStart","Stage ID":1,"Task Info":{"Task ID":7}}
{"Event":"SparkListenerTaskEnd","Stage ID":1,"Task Info":{"Task ID":7,"Host":"worker2","Launch Time":1000,"Finish Time":3250}}`))
	require.NoError(t, err)
	start := topics.TaskEvent{Action: topics.Started, Attempt: "1_tid_7", Stage: "1", Host: "worker2", Start: time.Unix(1, 0)}
	end := start
	end.Action, end.Time = topics.Succeeded, time.Unix(3, 0)

	gap, err := matchSpark(ran, []topics.TaskEvent{start, end})
	require.NoError(t, err)
	assert.Equal(t, 250*time.Millisecond, gap)

	elsewhere := end
	elsewhere.Host = "worker3"
	for want, events := range map[string][]topics.TaskEvent{
		"-1 in Kafka: {succeeded 1_tid_7 1 worker2}": {start},
		"+1 in Kafka: {started 1_tid_7 1 worker2}":   {start, start, end},
		"+1 in Kafka: {succeeded 1_tid_7 1 worker3}": {start, elsewhere},
	} {
		_, err := matchSpark(ran, events)
		assert.ErrorContains(t, err, want)
	}
}
