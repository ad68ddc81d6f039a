package explain

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"laggard/processors/detect"
	"laggard/topics"
)

// runTask tells of a task that starts n minutes in, and of the window in which it ends.
func runTask(x *Explainer, job, stage string, n int, took time.Duration) {
	start := time.Unix(int64(60*n), 0)
	e := topics.TaskEvent{Time: start, Start: start, Action: topics.Started, Job: job, Stage: stage, Attempt: "a", Host: "w"}
	x.Event(&e)
	e.Time, e.Action = start.Add(took), topics.Succeeded
	x.Event(&e)
	x.Close(&topics.Round{End: start.Add(time.Minute)}, nil)
}

func TestPastTheLimitTheLongestJobsAreKeptAndTheRestCounted(t *testing.T) {
	x := New(Options{})
	runTask(x, "longest", "s", 0, time.Minute)
	for n := 1; n < 3*keptJobs; n++ {
		runTask(x, strconv.Itoa(n), "s", n, time.Second)
	}
	assert.LessOrEqual(t, len(x.jobs), 2*keptJobs)
	all := x.Finish()
	assert.Equal(t, []int{keptJobs, 3 * keptJobs}, []int{len(all.Jobs), all.JobCount})
	assert.Equal(t, "longest", all.Jobs[0].ID)
}

func TestAJobThatStreamsHoldsOnlyItsLatestStages(t *testing.T) {
	x := New(Options{})
	x.Event(&topics.TaskEvent{Time: time.Unix(0, 0), Action: topics.Started, Job: "j", Stage: "receiver", Attempt: "a", Host: "w"})
	for n := range 1000 {
		runTask(x, "j", strconv.Itoa(n), n, time.Second)
	}
	assert.Less(t, len(x.live), 15)
	j := x.Finish().Jobs[0]
	assert.Equal(t, []int{keptStages, 1001}, []int{len(j.Stages), j.StageCount})
}

func TestPastTheLimitTheCostliestSpellsAreKeptAndTheRestCounted(t *testing.T) {
	x := New(Options{})
	runTask(x, "j", "s", 0, time.Second)
	for n := range 3 * keptSpells {
		long := detect.Timed{Start: float64(n) * 1e4, Seconds: float64(3*keptSpells - n + 100), Usual: 20}
		x.Wave(&detect.Wave{Host: "w", Job: "j", Final: true, Attempts: []detect.Timed{long, long}})
	}
	all := x.Finish()
	assert.Equal(t, []int{keptSpells, 3 * keptSpells}, []int{len(all.Spells), all.SpellCount})
	assert.Equal(t, time.Unix(0, 0).UTC(), all.Spells[0].Start)
}
