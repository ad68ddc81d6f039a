package sim

import (
	"fmt"
	"strconv"
	"time"

	"laggard/topics"
)

// Format is the kind of log that a run's events come from. It decides the engine,
// and what the events tell.
type Format string

// The formats.
const (
	Bare      Format = ""            // MapReduce's attempts and progress, as the benchmarks publish them
	AMLog     Format = "AM log"      // the same, with containers
	History   Format = "job history" // no progress, but containers, input sizes, CPU and GC time
	Table     Format = "task table"  // only starts and ends
	DriverLog Format = "driver log"  // Spark's, with executors, and stamps in whole seconds
	EventLog  Format = "event log"   // Spark's, with executors, input sizes, and CPU, GC and fetch time
)

func (f Format) spark() bool    { return f == DriverLog || f == EventLog }
func (f Format) progress() bool { return f == Bare || f == AMLog }
func (f Format) counters() bool { return f == History || f == EventLog }

func (f Format) stamp(t time.Time) time.Time {
	if f == DriverLog {
		return t.Truncate(time.Second)
	}
	return t
}

// name gives a the identity that its log would.
func (w *world) name(a *attempt) {
	t, format := a.task, w.Work.Format
	s, j := t.stage, t.stage.job
	e := &a.identity
	*e = j.identity
	e.Stage, e.Host, e.Start, e.Reduce, e.Waits = s.name, a.node.name, format.stamp(w.time()), s.pulls, a.waiting
	j.launched++
	if format.spark() {
		e.Task, e.Attempt, e.Executor = "0."+strconv.Itoa(t.index), strconv.Itoa(j.launched), a.executor.id
	} else {
		id := fmt.Sprintf("%s_%c_%06d", j.id, s.name[0], t.index)
		e.Task, e.Attempt = "task_"+id, "attempt_"+id+"_"+strconv.Itoa(t.tries)
	}
	if format == AMLog || format == History {
		e.Executor = fmt.Sprintf("container_%s_01_%06d", j.id, j.launched+1) // the AM has the first
	}
	if format.counters() {
		e.InputBytes = t.bytes
	}
}

// count adds the counters that come with a's success.
func (w *world) count(a *attempt, e *topics.TaskEvent) {
	if !w.Work.Format.counters() {
		return
	}
	j := a.task.stage.job
	own := a.work - a.cold - a.collecting - a.fetching
	cpu := j.cpuShare * own / a.node.speed
	if f := a.node.fault; f != nil && f.burnsCPU() {
		cpu *= 1 + a.lost/a.work
	}
	e.CPUTime, e.GCTime = seconds(cpu), seconds(j.gcShare*own+a.collecting)
	if w.Work.Format == EventLog {
		e.FetchWait = seconds(a.fetching)
	}
}
