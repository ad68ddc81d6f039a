package sim

import (
	"iter"
	"math"
	"time"

	"laggard/topics"
)

// Events streams the run's task events in time order.
func (s Scenario) Events() iter.Seq2[topics.TaskEvent, error] {
	return func(yield func(topics.TaskEvent, error) bool) {
		s.play(observer{event: func(e topics.TaskEvent) bool { return yield(e, nil) }})
	}
}

// Samples streams the run's samples in time order. It plays the run afresh,
// which costs less than to keep one stream waiting for the other's reader.
func (s Scenario) Samples() iter.Seq2[topics.Sample, error] {
	return func(yield func(topics.Sample, error) bool) {
		s.play(observer{sample: func(m topics.Sample) bool { return yield(m, nil) }})
	}
}

// Outcome plays the run and returns its truth.
func (s Scenario) Outcome() Outcome { return s.play(observer{}) }

// observer watches a run, and stops it by returning false. What is watched must
// not change the run, so progress reports and samples only ever read its state.
type observer struct {
	submit func(*job, time.Time)
	event  func(topics.TaskEvent) bool
	sample func(topics.Sample) bool
	// everyLine asks for the progress that a log holds and its parser leaves out.
	everyLine bool
}

// world is a run in progress.
type world struct {
	Scenario
	observer
	dice    dice
	agenda  agenda
	epoch   time.Time
	now     time.Duration
	stopped bool
	muted   bool // what happens now reaches no log

	nodes  []*node
	faults []*fault
	slump  float64 // how many times slower every node is just now

	free     []*node // one entry for each free slot
	capacity int     // the slots that jobs may fill
	taken    int     // slots in use or on offer
	offered  int

	jobs      []*job
	submitted int
	queues    int // those that have a job, or will submit one

	mapLogSum  float64
	mapsSummed int
}

func (s Scenario) play(o observer) Outcome {
	w := &world{Scenario: s, observer: o, dice: newDice(s.Seed, 1), epoch: Epoch(), slump: 1, queues: s.Work.Jobs}
	w.addNodes()
	w.addFaults()
	for range s.Work.Jobs {
		w.after(seconds(w.dice.within(span{1, 20})), w.submitJob)
	}
	for _, at := range s.Work.Crashes {
		w.after(at, w.crash)
	}
	if s.Until > 0 {
		w.after(s.Until, func() { w.stopped = true })
	}
	if o.sample != nil {
		w.startSampling()
	}
	for w.queues > 0 && !w.stopped {
		next := w.agenda.pop()
		w.now = next.at
		next.do()
	}
	return w.outcome()
}

func (w *world) after(d time.Duration, do func()) { w.agenda.push(w.now+d, do) }

func (w *world) time() time.Time { return w.epoch.Add(w.now) }

func (w *world) emit(e topics.TaskEvent, action topics.Action) {
	if w.event != nil && !w.stopped && !w.muted {
		e.Time, e.Action = w.Work.Format.stamp(w.time()), action
		w.stopped = !w.event(e)
	}
}

func (w *world) outcome() Outcome {
	var o Outcome
	for _, n := range w.nodes {
		w.settle(n)
		o.HealthyHours += n.healthyTime.Hours()
	}
	for _, f := range w.faults {
		if !f.Began.IsZero() {
			o.Faults = append(o.Faults, f.Truth)
		}
	}
	if w.mapsSummed > 0 {
		o.TaskLength = seconds(math.Exp(w.mapLogSum / float64(w.mapsSummed)))
	}
	return o
}
