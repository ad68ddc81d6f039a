package compare

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/processors/detect/internal/model"
	"laggard/processors/detect/internal/track"
	"laggard/topics"
)

// script is a stage's events.
type script []topics.TaskEvent

// run adds an attempt that ends as end says. No two tasks are neighbours.
func (s *script) run(host string, from, seconds int64, end topics.TaskEvent) {
	end.Host, end.Attempt, end.Time = host, fmt.Sprint(len(*s)), time.Unix(from+seconds, 0)
	if end.Task == "" {
		end.Task = end.Attempt
	}
	*s = append(*s, topics.TaskEvent{Action: topics.Started, Time: time.Unix(from, 0), Host: host, Task: end.Task, Attempt: end.Attempt}, end)
}

var succeeds = topics.TaskEvent{Action: topics.Succeeded}

// peers gives each of four nodes three attempts of 30 s, one after another.
func peers(end topics.TaskEvent) (s script) {
	for _, host := range []string{"a", "b", "c", "d"} {
		for i := range int64(3) {
			s.run(host, 30*i, 30, end)
		}
	}
	return s
}

// words is what a job has told its nodes.
type words struct {
	waves    map[string][]model.Tally
	failures map[string]int
}

func (w words) Wave(wave *model.Wave) {
	if wave.Final {
		w.waves[wave.Host] = append(w.waves[wave.Host], wave.Like)
	}
}

func (w words) Outcome(o model.Outcome) {
	if o.Failed {
		w.failures[o.Host]++
	}
}

func (s script) play() words {
	var job Job
	var source track.Source
	m, clocks, told := new(model.Default()), map[string]*track.Clock{}, words{map[string][]model.Tally{}, map[string]int{}}
	c := Comparer{Model: m, Notable: 0.15, Contention: &Contention{}, Outliers: &Outliers{}}
	slices.SortStableFunc(s, func(a, b topics.TaskEvent) int { return a.Time.Compare(b.Time) })
	for i := range s {
		e := &s[i]
		if clocks[e.Host] == nil {
			clocks[e.Host] = &track.Clock{}
		}
		if a := source.Record(m, e, clocks[e.Host]); e.Action.Ends() {
			c.End(&job, e, a, Place{}, false, told)
		} else {
			job.Begin(e, a, Place{})
		}
		c.Compare(&job, &source, i == len(s)-1, told)
	}
	return told
}

func TestAWaveIsSetAgainstAPeersTime(t *testing.T) {
	s := peers(succeeds)
	s.run("x", 0, 90, succeeds)
	waves := s.play().waves["x"]
	require.Len(t, waves, 1)
	assert.InDelta(t, 90, waves[0].Seconds, 1e-3)
	assert.InDelta(t, 30, waves[0].Work, 1e-3)
	assert.EqualValues(t, 4, waves[0].Peers, "only the hosts that ran the stage")
}

func TestAttemptsSideBySideAreOneWave(t *testing.T) {
	s := peers(succeeds)
	s.run("x", 0, 60, succeeds)
	s.run("x", 10, 55, succeeds)
	s.run("x", 61, 29, succeeds)
	waves := s.play().waves["x"]
	require.Len(t, waves, 2)
	assert.ElementsMatch(t, []float32{2, 1}, []float32{waves[0].Attempts, waves[1].Attempts})
}

func TestWhatALongAttemptTellsOfItself(t *testing.T) {
	usual := topics.TaskEvent{Action: topics.Succeeded, InputBytes: 100, CPUTime: 20 * time.Second}
	long := func(change func(*topics.TaskEvent)) model.Tally {
		s, end := peers(usual), usual
		change(&end)
		s.run("x", 0, 90, end)
		return s.play().waves["x"][0]
	}
	assert.InDelta(t, 90, long(func(e *topics.TaskEvent) { e.InputBytes *= 3 }).Work, 1e-3, "more input is more work")
	assert.InDelta(t, 55, long(func(e *topics.TaskEvent) { e.GCTime = 55 * time.Second }).Excused, 1e-3, "its garbage is its own")
	assert.Positive(t, long(func(e *topics.TaskEvent) { e.CPUTime *= 3 }).Skew, "it may have had more to do")
	assert.InDelta(t, 0, long(func(*topics.TaskEvent) {}).Skew, 1e-3, "it had no more to do")
}

func TestEachCauseOfFailureCountsOnce(t *testing.T) {
	for name, c := range map[string]struct {
		end  topics.TaskEvent
		want map[string]int
	}{
		"four tasks":           {topics.TaskEvent{}, map[string]int{"x": 4}},
		"one task":             {topics.TaskEvent{Task: "t"}, map[string]int{"x": 1}},
		"one executor":         {topics.TaskEvent{Reason: topics.ExecutorLost, Executor: "7"}, map[string]int{"x": 1}},
		"its own memory limit": {topics.TaskEvent{Reason: topics.OverMemory, Executor: "7"}, map[string]int{}},
		"one reader's fetches": {topics.TaskEvent{Reason: topics.BadInput, FetchFrom: "d"}, map[string]int{"d": 1}},
	} {
		s := peers(succeeds)
		c.end.Action = topics.Failed
		for range 4 {
			s.run("x", 5, 10, c.end)
		}
		assert.Equal(t, c.want, s.play().failures, name)
	}
}

func TestUnfinishedAttemptsRaiseAQuantile(t *testing.T) {
	done := []timing{{10, true, 0}, {20, true, 1}, {40, true, 2}}
	_, median := newCurve(done).quantile(0.5)
	assert.Equal(t, timing{20, true, 1}, median)
	_, median = newCurve(append(done, timing{25, false, 3}, timing{30, false, 4})).quantile(0.5)
	assert.Equal(t, timing{40, true, 2}, median)
	_, median = newCurve([]timing{{10, true, 0}, {25, false, 1}, {30, false, 2}}).quantile(0.5)
	assert.Equal(t, timing{30, false, 2}, median, "only a lower bound is known")
}
