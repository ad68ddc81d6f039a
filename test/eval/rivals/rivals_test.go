package rivals_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/test/eval/rivals"
	"laggard/topics"
)

// log is one stage of one job, with times in seconds.
type log []topics.TaskEvent

func at(seconds int) time.Time { return time.Unix(int64(seconds), 0) }

func (l *log) attempt(host string, start, end int, outcome topics.Action) {
	id := fmt.Sprint(len(*l))
	e := topics.TaskEvent{Source: "am", Job: "job", Stage: "map", Task: id, Attempt: id, Host: host, Start: at(start)}
	e.Time, e.Action = at(start), topics.Started
	*l = append(*l, e)
	e.Time, e.Action = at(end), outcome
	*l = append(*l, e)
}

// wave gives each of so many hosts a task of 100 s, and the host "slow" a longer one.
func wave(hosts, slow int) log {
	var l log
	for i := range hosts - 1 {
		l.attempt(fmt.Sprint("host", i), 0, 100, topics.Succeeded)
	}
	l.attempt("slow", 0, slow, topics.Succeeded)
	return l
}

// stock gives the alarms of a rival's first stock rule, as "host@second".
func (l log) stock(t *testing.T, rival string) []string {
	t.Helper()
	slices.SortStableFunc(l, func(a, b topics.TaskEvent) int { return a.Time.Compare(b.Time) })
	rules := rivals.Rules()
	alarms, err := rivals.Run(rules, func(yield func(topics.TaskEvent, error) bool) {
		for _, e := range l {
			if !yield(e, nil) {
				return
			}
		}
	})
	require.NoError(t, err)
	var named []string
	for _, a := range alarms[slices.IndexFunc(rules, func(r rivals.Rule) bool { return r.Stock && r.Rival == rival })] {
		named = append(named, fmt.Sprintf("%s@%d", a.Host, a.From.Unix()))
	}
	return named
}

func TestHDFSNeedsTenNodesAndThreeTimesTheMedian(t *testing.T) {
	assert.Equal(t, []string{"slow@310"}, wave(10, 305).stock(t, rivals.HDFS))
	assert.Empty(t, wave(10, 295).stock(t, rivals.HDFS))
	assert.Empty(t, wave(9, 305).stock(t, rivals.HDFS))
}

func TestEnvoyNeedsFiveHostsAndThenFlagsAnyLoneOutlier(t *testing.T) {
	assert.Equal(t, []string{"slow@110"}, wave(5, 105).stock(t, rivals.Envoy))
	assert.Empty(t, wave(4, 500).stock(t, rivals.Envoy))
}

func TestFlinkFlagsARunningTaskAsItPassesOneAndAHalfMedians(t *testing.T) {
	assert.Equal(t, []string{"slow@150"}, wave(4, 400).stock(t, rivals.Flink))
	assert.Empty(t, wave(4, 149).stock(t, rivals.Flink))
	assert.Empty(t, wave(3, 400).stock(t, rivals.Flink), "two of three is not 75% done")
}

func TestFlinkPassesOverAShortTaskThatSparkFlags(t *testing.T) {
	var l log
	for _, host := range []string{"a", "b", "c"} {
		l.attempt(host, 0, 10, topics.Succeeded)
	}
	l.attempt("slow", 0, 50, topics.Succeeded)
	assert.Empty(t, l.stock(t, rivals.Flink))
	assert.Equal(t, []string{"slow@15"}, l.stock(t, rivals.Spark))
}

func TestAReduceIsTimedFromItsRelease(t *testing.T) {
	l := wave(4, 400)
	l[6].Waits = true
	released := l[6]
	released.Time, released.Action = at(300), topics.Released
	assert.Empty(t, append(l, released).stock(t, rivals.Flink))
}

func TestTheBlacklistCountsFailuresWithinAJobAndAlarmsOncePerSpell(t *testing.T) {
	var l log
	for _, end := range []int{10, 20, 30, 40, 2000} {
		l.attempt("hole", end-1, end, topics.Failed)
	}
	assert.Equal(t, []string{"hole@30", "hole@2000"}, l.stock(t, rivals.Blacklist))
	for i := range l {
		l[i].Job = fmt.Sprint("job", i/4)
	}
	assert.Empty(t, l.stock(t, rivals.Blacklist))
}
