package history

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"laggard/shippers/archive/text"
	"laggard/shippers/logs"
	"laggard/topics"
)

var sparkHead = regexp.MustCompile(`^\s*\{(?:.*,)?\s*"Event"\s*:`)

// IsSpark reports whether a file that begins with head is a Spark event log.
func IsSpark(head []byte) bool { return sparkHead.Match(head) }

// A sparkEvent takes what is needed from each of the listener's events.
type sparkEvent struct {
	Event      string `json:"Event"`
	App        string `json:"App ID"`
	AppAttempt string `json:"App Attempt ID"`
	Timestamp  int64  `json:"Timestamp"`
	Name       string `json:"App Name"`
	User       string `json:"User"`
	Properties struct {
		Queue string `json:"spark.yarn.queue"`
	} `json:"Spark Properties"`

	Executor     string `json:"Executor ID"`
	Removed      string `json:"Removed Reason"`
	ExecutorInfo struct {
		Host string `json:"Host"`
	} `json:"Executor Info"`
	BlockManager sparkBlockManager `json:"Block Manager ID"`

	StageInfo struct {
		ID      int64   `json:"Stage ID"`
		Try     int64   `json:"Stage Attempt ID"`
		Parents []int64 `json:"Parent IDs"`
	} `json:"Stage Info"`

	Stage    int64 `json:"Stage ID"`
	StageTry int64 `json:"Stage Attempt ID"`
	Task     struct {
		ID       int64  `json:"Task ID"`
		Index    int64  `json:"Index"`
		Host     string `json:"Host"`
		Executor string `json:"Executor ID"`
		Launch   int64  `json:"Launch Time"`
		Finish   int64  `json:"Finish Time"`
	} `json:"Task Info"`
	End struct {
		Reason    string            `json:"Reason"`
		Kill      string            `json:"Kill Reason"`
		Loss      string            `json:"Loss Reason"`
		AppsFault bool              `json:"Exit Caused By App"`
		Exception string            `json:"Description"`
		Server    sparkBlockManager `json:"Block Manager Address"`
	} `json:"Task End Reason"`
	Metrics struct {
		CPUNanos int64 `json:"Executor CPU Time"`
		GCMillis int64 `json:"JVM GC Time"`
		Spilled  int64 `json:"Disk Bytes Spilled"`
		Input    struct {
			Bytes int64 `json:"Bytes Read"`
		} `json:"Input Metrics"`
		Shuffle struct {
			WaitMillis int64 `json:"Fetch Wait Time"`
			Remote     int64 `json:"Remote Bytes Read"`
			Local      int64 `json:"Local Bytes Read"`
		} `json:"Shuffle Read Metrics"`
	} `json:"Task Metrics"`
}

type sparkBlockManager struct {
	Executor string `json:"Executor ID"`
	Host     string `json:"Host"`
	Port     int64  `json:"Port"`
}

// Spark reads an event log, or several joined. Events that it cannot read are
// reported to warn.
func Spark(lines *text.Lines, warn func(string)) ([]*Job, error) {
	return SparkUntil(time.Time{}, lines, warn)
}

// ErrLater means that a log's application began after the time that is wanted.
var ErrLater = errors.New("the application began later")

// SparkUntil is [Spark], but it reads no further if the first application begins after until, unless that is zero.
func SparkUntil(until time.Time, lines *text.Lines, warn func(string)) ([]*Job, error) {
	app := newSparkApp()
	jobs := []*Job{&app.Job}
	var bad damage
	for line := range lines.All() {
		if !bearsOnTasks(sparkKind(line)) {
			continue
		}
		var e sparkEvent
		if !bad.note(lines, json.Unmarshal(line, &e, lenient)) {
			continue
		}
		switch {
		case e.Event != "SparkListenerApplicationStart":
		case len(app.Attempts) > 0:
			queue := app.nextQueue
			app = newSparkApp()
			app.nextQueue = queue
			jobs = append(jobs, &app.Job)
		case len(jobs) == 1 && !until.IsZero() && millis(e.Timestamp).After(until):
			return nil, ErrLater
		}
		app.add(&e)
	}
	bad.report(warn)
	return jobs, lines.Err
}

// sparkKind returns the text that names a line's event. Spark writes it first,
// but a tool that redacts a log may sort its keys.
func sparkKind(line []byte) []byte {
	_, kind, _ := bytes.Cut(line, []byte(`"Event"`))
	return kind[:min(len(kind), 64)]
}

// bearsOnTasks leaves out the query plans, which make up most of a log.
func bearsOnTasks(kind []byte) bool {
	return containsAny(kind, "ListenerTaskStart", "ListenerTaskEnd", "ListenerStageSubmitted",
		"ListenerExecutorAdded", "ListenerExecutorRemoved", "ListenerBlockManagerAdded", "ListenerApplicationStart", "ListenerEnvironmentUpdate")
}

type sparkApp struct {
	Job
	run     int
	index   map[int64]int     // into Attempts, by task id
	pulling map[int64]bool    // stages that read a shuffle
	hosts   map[string]string // by executor

	executors logs.SparkExecutors
	// nextQueue waits for an application's start, which follows its environment.
	nextQueue string
}

func newSparkApp() *sparkApp {
	return &sparkApp{run: 1, index: map[int64]int{}, pulling: map[int64]bool{}, hosts: map[string]string{}}
}

func (s *sparkApp) add(e *sparkEvent) {
	switch e.Event {
	case "SparkListenerEnvironmentUpdate":
		s.nextQueue = e.Properties.Queue
	case "SparkListenerApplicationStart":
		s.ID, s.Source = e.App, e.App
		s.Name, s.User, s.Queue, s.nextQueue = e.Name, e.User, s.nextQueue, ""
		if run, _ := strconv.Atoi(e.AppAttempt); run > 1 {
			s.run, s.Source = run, e.App+"_"+e.AppAttempt
		}
	case "SparkListenerStageSubmitted":
		s.pulling[e.StageInfo.ID] = len(e.StageInfo.Parents) > 0
	case "SparkListenerExecutorAdded":
		s.hosts[e.Executor] = topics.HostName(e.ExecutorInfo.Host)
	case "SparkListenerBlockManagerAdded":
		s.executors.Register(e.BlockManager.Executor, e.BlockManager.Port)
	case "SparkListenerExecutorRemoved":
		s.executors.Remove(e.Executor)
		if logs.SparkLoss([]byte(e.Removed)) == topics.OnLost {
			s.Losses = append(s.Losses, Loss{s.hosts[e.Executor], millis(e.Timestamp)})
		}
	case "SparkListenerTaskStart":
		s.attempt(e)
	case "SparkListenerTaskEnd":
		// Resubmitted revokes a success, after its output was lost.
		if a := s.attempt(e); a.Outcome == "" && e.End.Reason != "Resubmitted" {
			s.conclude(a, e)
		}
	}
}

func (s *sparkApp) attempt(e *sparkEvent) *Attempt {
	i, ok := s.index[e.Task.ID]
	if !ok {
		i, s.index[e.Task.ID] = len(s.Attempts), len(s.Attempts)
		s.Attempts = append(s.Attempts, s.begin(e))
	}
	return &s.Attempts[i]
}

func (s *sparkApp) begin(e *sparkEvent) Attempt {
	if s.ID == "" { // the log's first file is missing
		s.ID = fmt.Sprintf("spark_%d", e.Task.Launch/1000)
		s.Source = s.ID
	}
	a := Attempt{Stage: strconv.FormatInt(e.Stage, 10), Host: topics.HostName(e.Task.Host), Start: millis(e.Task.Launch), Reduce: s.pulling[e.Stage]}
	a.Executor = e.Task.Executor
	a.Task, a.ID = logs.SparkTask(s.run, e.StageTry, e.Task.Index, e.Task.ID)
	return a
}

func (s *sparkApp) conclude(a *Attempt, e *sparkEvent) {
	a.End, a.CPUTime = millis(e.Task.Finish), time.Duration(e.Metrics.CPUNanos)
	a.GCTime, a.SpilledBytes = time.Duration(e.Metrics.GCMillis)*time.Millisecond, e.Metrics.Spilled
	a.FetchWait = time.Duration(e.Metrics.Shuffle.WaitMillis) * time.Millisecond
	if e.End.Reason == "Success" {
		a.Outcome, a.InputBytes = topics.Succeeded, e.Metrics.Input.Bytes+e.Metrics.Shuffle.Remote+e.Metrics.Shuffle.Local
		return
	}
	a.Outcome, a.Reason = logs.SparkOutcome([]byte(e.End.Reason + " " + cmp.Or(e.End.Kill, e.End.Loss, e.End.Exception)))
	a.FetchFrom = s.executors.Blame(e.End.Server.Executor, e.End.Server.Host, e.End.Server.Port)
	if e.End.Reason == "ExecutorLostFailure" && !e.End.AppsFault {
		a.Outcome = topics.Killed
	}
}
