package history

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"laggard/internal/jsonerr"
	"laggard/topics"
)

// orphanWait is how long an attempt may outlast its stage. A busy driver drops
// events, and an attempt whose end was dropped would seem to hang for ever.
const orphanWait = time.Minute

// SparkFeed reads an event log that is still being written, and keeps only the
// attempts that run. Spark's stamps may step back by a few milliseconds, so an
// event is never put before the one that preceded it.
type SparkFeed struct {
	app     *sparkApp
	emit    func(topics.TaskEvent)
	last    time.Time
	running map[int64]*liveAttempt // by task id
	orphans []orphan               // in order
}

type liveAttempt struct {
	Attempt
	stage, try int64
}

type orphan struct {
	id  int64
	due time.Time
}

// NewSparkFeed returns a feed that gives its events to emit, in time order.
func NewSparkFeed(emit func(topics.TaskEvent)) *SparkFeed {
	return &SparkFeed{app: newSparkApp(), emit: emit, running: map[int64]*liveAttempt{}}
}

// Wants reports whether a line that begins with head is worth reading.
func (*SparkFeed) Wants(head []byte) bool {
	kind := sparkKind(head)
	return bearsOnTasks(kind) || bytes.Contains(kind, []byte("ListenerStageCompleted"))
}

// Line reads one event. After an error the feed can still be used.
func (f *SparkFeed) Line(line []byte) error {
	var e sparkEvent
	if err := json.Unmarshal(line, &e, lenient); err != nil {
		return jsonerr.Plain(err)
	}
	switch e.Event {
	case "SparkListenerTaskStart":
		f.start(&e)
	case "SparkListenerTaskEnd":
		f.finish(&e)
	case "SparkListenerStageCompleted":
		f.completeStage(e.StageInfo.ID, e.StageInfo.Try)
	default:
		f.app.add(&e)
	}
	for _, loss := range f.app.Losses {
		if loss.Host != "" && !loss.Time.IsZero() {
			f.tell(loss.Time, topics.NodeLost, &Attempt{Host: loss.Host})
		}
	}
	f.app.Losses = nil
	return nil
}

// End says that the log has no more, if it has told of anything.
func (f *SparkFeed) End() {
	if !f.last.IsZero() {
		f.tell(f.last, topics.SourceEnded, &Attempt{})
	}
}

func (f *SparkFeed) start(e *sparkEvent) {
	if a := f.app.begin(e); a.Host != "" && !a.Start.IsZero() && f.running[e.Task.ID] == nil {
		f.running[e.Task.ID] = &liveAttempt{a, e.Stage, e.StageTry}
		f.tell(a.Start, topics.Started, &a)
	}
}

func (f *SparkFeed) finish(e *sparkEvent) {
	if a := f.running[e.Task.ID]; a != nil {
		delete(f.running, e.Task.ID)
		f.app.conclude(&a.Attempt, e)
		f.tell(a.End, a.Outcome, &a.Attempt)
	}
}

func (f *SparkFeed) completeStage(stage, try int64) {
	delete(f.app.pulling, stage)
	for _, id := range slices.Sorted(maps.Keys(f.running)) {
		if a := f.running[id]; a.stage == stage && a.try == try {
			f.orphans = append(f.orphans, orphan{id, f.last.Add(orphanWait)})
		}
	}
}

// tell emits an event, after the ends of the orphans that were due before it.
func (f *SparkFeed) tell(at time.Time, action topics.Action, a *Attempt) {
	for ; len(f.orphans) > 0 && f.orphans[0].due.Before(at); f.orphans = f.orphans[1:] {
		if o := f.orphans[0]; f.running[o.id] != nil {
			f.send(o.due, topics.Killed, &f.running[o.id].Attempt)
			delete(f.running, o.id)
		}
	}
	f.send(at, action, a)
}

func (f *SparkFeed) send(at time.Time, action topics.Action, a *Attempt) {
	if at.After(f.last) {
		f.last = at.UTC()
	}
	e := topics.TaskEvent{Time: f.last, Action: action, Source: topics.EventLogSource(f.app.Source), Job: f.app.ID}
	a.fill(&e)
	f.app.describe(&e)
	f.emit(e)
}
