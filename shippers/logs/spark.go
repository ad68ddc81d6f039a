package logs

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"laggard/topics"
)

var (
	sparkApplication = regexp.MustCompile(`^(?:ApplicationAttemptId:|Submitted application|Connected to Spark cluster with app ID) (app[\w-]+\d)$`)
	sparkStages      = regexp.MustCompile(`Stage (\d+)`)
)

func sparkFormat() format {
	return format{
		name: "spark", openings: []string{"ApplicationAttemptId: ", "Running Spark version "},
		worker: "CoarseGrainedExecutorBackend", recognise: recogniseSpark,
	}
}

// recogniseSpark waits for the first job, because in client mode the AM's log
// opens like a driver's and never tells of a task.
func recogniseSpark(r record, l *ledger) reader {
	if m := sparkApplication.FindSubmatch(r.message); m != nil {
		l.announced = string(m[1])
	}
	isTask := r.from("TaskSetManager") && starts(r.message, "Starting task ")
	if l.announced == "" && (isTask || r.from("DAGScheduler") || starts(r.message, "Running Spark version ")) {
		l.announced = fmt.Sprintf("spark_%d", l.stamp.Unix())
	}
	if !isTask && !r.from("DAGScheduler") {
		return nil
	}
	s := &spark{ledger: l, run: 1, pulling: map[string]bool{}}
	job := l.announced
	if id := appAttemptID.FindStringSubmatch(job); id != nil {
		job = "application_" + id[1]
		s.run, _ = strconv.Atoi(id[2])
	}
	l.open(l.announced, job)
	return s
}

// spark reads a Spark driver's log. A stage starts only when its parents are
// complete, so no attempt waits.
type spark struct {
	*ledger
	run     int             // the application's attempt
	final   string          // the stage that the next list of parents is about
	pulling map[string]bool // stages that read a shuffle
}

// SparkTask names a Spark task attempt alike for a driver's log and an event
// log. A stage's retry numbers its tasks anew, as does an application's.
func SparkTask(run int, stageTry, index, tid int64) (task, attempt string) {
	return strconv.FormatInt(stageTry, 10) + "." + strconv.FormatInt(index, 10), sparkAttempt(run, tid)
}

func sparkAttempt(run int, tid int64) string {
	return strconv.Itoa(run) + "_tid_" + strconv.FormatInt(tid, 10)
}

func (s *spark) read(r record) {
	switch text := r.message; {
	case r.from("TaskSetManager"):
		s.task(text)
	case r.from("DAGScheduler"):
		s.plan(text)
	case starts(text, "Removed TaskSet "):
		s.stageOver(until(between(text, "TaskSet ", " "), ","))
	case starts(text, "Lost executor "):
		s.executorLost(text)
	case starts(text, "Successfully stopped SparkContext"):
		s.end()
	}
}

// executorLost reads "Lost executor 2 on host: why", which comes before the ends of its tasks.
func (s *spark) executorLost(text []byte) {
	executor, host := string(between(text, "executor ", " ")), topics.HostName(string(between(text, " on ", ": ")))
	reason := SparkLoss(after(text, ": "))
	for _, a := range s.running {
		if a.Executor == executor || reason == topics.OnLost && a.Host == host {
			a.Reason = reason
		}
	}
	if reason == topics.OnLost {
		s.lose(host)
	}
}

// plan learns which stages have parents.
func (s *spark) plan(text []byte) {
	switch {
	case starts(text, "Final stage: "):
		s.final = string(between(text, "Stage ", " "))
	case starts(text, "Parents of final stage: ") && has(text, "Stage "):
		s.pulling[s.final] = true
	case starts(text, "waiting: "):
		for _, m := range sparkStages.FindAllSubmatch(text, -1) {
			s.pulling[string(m[1])] = true
		}
	}
}

func (s *spark) task(text []byte) {
	if starts(text, "Starting task ") {
		s.started(text)
		return
	}
	tid := until(between(text, "(TID ", ")"), ",")
	if starts(text, "Task ") && tid == nil { // before 3.1
		tid = between(text, "Task ", " ")
	}
	switch a := s.running[sparkAttempt(s.run, number(tid))]; {
	case a == nil:
	case starts(text, "Finished task "):
		// Stamps are in whole seconds, and many tasks take less.
		took := time.Duration(number(between(text, ") in ", " ms"))) * time.Millisecond
		if start := s.now().Add(-took); took >= 0 && start.Sub(a.Start).Abs() < 2*time.Second {
			a.Start = start
		}
		s.finish(a, topics.Succeeded)
	case starts(text, "Ignoring task-finished event "):
		s.finish(a, topics.Succeeded)
	case starts(text, "Killing attempt "):
		a.Reason = topics.LostRace
	case starts(text, "Lost task "):
		if _, why := cutPair(text, ':'); len(why) > 0 {
			outcome, reason := SparkOutcome(why)
			s.explain([]byte(a.Attempt), reason)
			if reason == topics.BadInput { // FetchFailed(BlockManagerId(executor, host, port, ...
				a.Reason, a.FetchFrom = reason, topics.HostName(string(between(after(why, "(BlockManagerId("), ", ", ",")))
			}
			s.finish(a, outcome)
		}
	case has(text, "failed because while it was being computed"):
		s.explain([]byte(a.Attempt), topics.ExecutorLost)
		s.finish(a, topics.Killed) // Spark blames neither the task nor the node
	}
}

// started reads the wordings of Spark 2.4, 3.1 and 4.0:
//
//	Starting task 7.0 in stage 3.0 (TID 41, host, executor 2, ...
//	Starting task 7.0 in stage 3.0 (TID 41) (host, executor 2, ...
//	Starting task 7.0 in stage 3.0 (TID 41) (host,executor 2, ...
func (s *spark) started(text []byte) {
	rest := after(text, "(TID ")
	end := bytes.IndexAny(rest, ",)")
	stage, try, _ := bytes.Cut(between(text, " in stage ", " "), []byte("."))
	if end < 0 || number(rest[:end]) < 0 || len(stage) == 0 {
		return
	}
	host, place, whole := bytes.Cut(bytes.TrimLeft(rest[end:], ",) ("), []byte(","))
	if whole {
		e := topics.TaskEvent{Stage: string(stage), Host: topics.HostName(string(host)), Reduce: s.pulling[string(stage)]}
		e.Executor = string(between(place, "executor ", ","))
		e.Task, e.Attempt = SparkTask(s.run, number(try), number(between(text, "task ", ".")), number(rest[:end]))
		s.start(e)
	}
}

// stageOver ends the attempts whose outcome had no line of its own, which
// would otherwise seem to hang for ever.
func (s *spark) stageOver(taskSet []byte) {
	stage, try, _ := strings.Cut(string(taskSet), ".")
	for _, a := range s.matching(func(a *attempt) bool { return a.Stage == stage && strings.HasPrefix(a.Task, try+".") }) {
		s.finish(a, topics.Killed)
	}
	delete(s.pulling, stage)
}
