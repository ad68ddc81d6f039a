package sim

import (
	"fmt"
	"math"
	"slices"
	"time"

	"laggard/topics"
)

// attempt is one try at a task. Its work is in seconds on a full, healthy node.
type attempt struct {
	task       *task
	node       *node
	identity   topics.TaskEvent
	start      time.Duration
	quietUntil time.Duration // see report
	place      int           // in its stage's running attempts

	work, boot float64
	endsAt     float64 // short of work if it is going to fail
	done       float64
	exposed    float64 // what it would have done, if healthy, in its time under a fault

	waiting, ended bool
}

const luck = 0.03 // sd of the log of two attempts' times at one task

func (w *world) launch(t *task, n *node) {
	s, j := t.stage, t.stage.job
	a := &attempt{
		task: t, node: n, start: w.now, place: len(s.running),
		work: t.work * w.dice.noise(luck), waiting: s.reduce && !j.maps.complete(),
	}
	if j.maps.done == 0 {
		a.work *= j.firstWave
	}
	if s.reduce {
		a.work *= w.shuffleDrag()
	}
	a.boot, a.endsAt = min(j.boot, maxBootShare*a.work), a.work
	if j.doomed || w.dice.chance(strayFailure) {
		a.endsAt *= w.dice.within(span{0.1, 0.9})
	}
	w.settle(n)
	n.attempts, s.running, t.running = append(n.attempts, a), append(s.running, a), append(t.running, a)
	w.plan(n)
	if w.event != nil {
		a.name(w.time())
		w.emit(a.identity, topics.Started)
		w.startReports(a)
	}
	t.tries++
	w.afflict(a)
}

func (a *attempt) name(start time.Time) {
	t := a.task
	e, letter := t.stage.job.identity, 'm'
	e.Stage = "map"
	if t.stage.reduce {
		e.Stage, letter = "reduce", 'r'
	}
	id := fmt.Sprintf("%s_%c_%06d", t.stage.job.id, letter, t.index)
	e.Task, e.Attempt = "task_"+id, fmt.Sprintf("attempt_%s_%d", id, t.tries)
	e.Host, e.Start, e.Reduce, e.Waits = a.node.name, start, t.stage.reduce, a.waiting
	a.identity = e
}

// finish ends an attempt that has come to the end of its work.
func (w *world) finish(a *attempt) {
	if a.endsAt < a.work {
		w.fail(a, "")
		return
	}
	t, s, j := a.task, a.task.stage, a.task.stage.job
	w.report(a, 1)
	t.doneOn = a.node
	t.dequeue()
	s.done++
	s.spent += w.now - a.start
	if !s.reduce && a.node.fault == nil {
		w.mapLogSum += math.Log((w.now - a.start).Seconds())
		w.mapsSummed++
	}
	w.end(a, topics.Succeeded, "")
	if !s.reduce && s.complete() {
		w.release(j)
	}
	for len(t.running) > 0 {
		w.end(t.running[0], topics.Killed, topics.LostRace)
	}
	if j.maps.complete() && j.reduces.complete() {
		w.endJob(j)
	}
	w.dispatch()
}

// release lets the reduces go on. They have used their wait to fetch most of their input.
func (w *world) release(j *job) {
	for _, a := range j.reduces.running {
		w.settle(a.node)
		a.waiting = false
		a.done = min((w.now-a.start).Seconds()/a.node.slow, a.boot+0.9*shuffleShare*(a.work-a.boot))
		w.plan(a.node)
		w.emit(a.identity, topics.Released)
	}
	w.beginTailFaults()
}

func (w *world) fail(a *attempt, why topics.Reason) {
	t, j := a.task, a.task.stage.job
	w.end(a, topics.Failed, why)
	t.failures++
	if j.failures[a.node]++; j.failures[a.node] == blacklistAfter {
		j.blacklisted++
	}
	if t.failures == maxAttempts {
		w.endJob(j)
	}
	w.dispatch()
}

// end takes a off its node, and queues its task again if nothing else will do it.
func (w *world) end(a *attempt, action topics.Action, why topics.Reason) {
	n, t, s := a.node, a.task, a.task.stage
	is := func(other *attempt) bool { return other == a }
	w.settle(n)
	a.ended = true
	n.attempts, t.running = slices.DeleteFunc(n.attempts, is), slices.DeleteFunc(t.running, is)
	last := s.running[len(s.running)-1]
	s.running[a.place], last.place = last, a.place
	s.running = s.running[:len(s.running)-1]
	w.plan(n)
	w.vacate(n)
	if !n.open && len(n.attempts) == 0 {
		n.up = false
	}
	if a.exposed >= a.work {
		n.fault.Attempts++
	}
	if t.doneOn == nil && len(t.running) == 0 {
		t.enqueue()
	}
	e := a.identity
	e.Reason = why
	w.emit(e, action)
}
