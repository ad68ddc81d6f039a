package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"laggard/topics"
)

//go:embed sparkjob.py
var sparkJob string

// sparkCommand submits the job in cluster mode, with one executor to a worker.
func (l lab) sparkCommand() []string {
	home := filepath.Join(l.cache.spark(), "pyspark")
	jvm := strings.Join(cheapJVM(), " ")
	command := []string{"bash", filepath.Join(home, "bin", "spark-submit"), "--master", "yarn", "--deploy-mode", "cluster"}
	for _, setting := range []string{
		"yarn.jars=local:" + filepath.Join(home, "jars", "*"),
		"driver.memory=1g", "driver.memoryOverhead=1g", "driver.extraJavaOptions=" + jvm,
		"executor.memory=512m", "executor.memoryOverhead=512m", "executor.extraJavaOptions=" + jvm,
		"executor.instances=5", "executor.cores=2",
		"scheduler.minRegisteredResourcesRatio=1", "scheduler.maxRegisteredResourcesWaitingTime=2min",
		"sql.shuffle.partitions=20", "sql.adaptive.enabled=false", "ui.enabled=false",
		"eventLog.enabled=true", "eventLog.compress=false", "eventLog.rolling.enabled=false", "eventLog.dir=file://" + l.cache.logs(master),
	} {
		command = append(command, "--conf", "spark."+setting)
	}
	return append(command, l.cache.work("job.py"))
}

// checkSpark runs the job, and holds the task events that the master's shipper
// read from the driver's log against Spark's own event log.
func (l lab) checkSpark(ctx context.Context, _ run, p *pipeline) error {
	slog.Info("starting", "run", spark)
	if err := writeFile(l.cache.work("job.py"), sparkJob); err != nil {
		return err
	}
	job, err := l.submit(ctx, l.sparkCommand())
	if err != nil {
		return err
	}
	if err := job.finish(ctx); err != nil {
		return err
	}
	eventLog, err := os.ReadFile(l.cache.logs(master, job.application+"_1"))
	if err != nil {
		return err
	}
	ran, err := sparkTasks(eventLog)
	if err != nil {
		return err
	}
	err = await(ctx, time.Minute, "the end of the driver's log in Kafka", func() bool {
		return slices.ContainsFunc(p.eventsOf(job.application), func(e topics.TaskEvent) bool { return e.Action == topics.SourceEnded })
	})
	if err != nil {
		return err
	}
	gap, err := matchSpark(ran, p.eventsOf(job.application))
	if err == nil {
		slog.Info("Kafka has the start and end of each task that Spark ran, and no other", "tasks", len(ran), "largest_error_in_duration", gap)
	}
	return err
}

// sparkTask is the part of an event log's line that tells of a task's end.
type sparkTask struct {
	Event    string
	Stage    int    `json:"Stage ID"`
	StageTry int    `json:"Stage Attempt ID"`
	Type     string `json:"Task Type"`
	End      struct {
		Reason string
		Server struct{ Host string } `json:"Block Manager Address"`
	} `json:"Task End Reason"`
	Info struct {
		ID             int `json:"Task ID"`
		Host           string
		Launch         int64 `json:"Launch Time"`
		Finish         int64 `json:"Finish Time"`
		Failed, Killed bool
	} `json:"Task Info"`
}

func sparkTasks(eventLog []byte) ([]sparkTask, error) {
	var tasks []sparkTask
	for lines := json.NewDecoder(bytes.NewReader(eventLog)); ; {
		var task sparkTask
		switch err := lines.Decode(&task); {
		case errors.Is(err, io.EOF):
			return tasks, nil
		case err != nil:
			return nil, fmt.Errorf("the event log: %w", err)
		case task.Event == "SparkListenerTaskEnd":
			tasks = append(tasks, task)
		}
	}
}

// matchSpark wants one start and one end for each task, in its stage and on its
// host. It returns the largest error in a task's duration.
func matchSpark(ran []sparkTask, events []topics.TaskEvent) (time.Duration, error) {
	if len(ran) == 0 {
		return 0, errors.New("the event log holds no task")
	}
	type fact struct {
		action               topics.Action
		attempt, stage, host string
	}
	surplus, took := map[fact]int{}, map[string]time.Duration{}
	for _, e := range events {
		if e.Action == topics.Started || e.Action.Ends() {
			surplus[fact{e.Action, e.Attempt, e.Stage, e.Host}]++
			took[e.Attempt] = e.Time.Sub(e.Start)
		}
	}
	var gap time.Duration
	for _, task := range ran {
		attempt, stage, end := fmt.Sprint("1_tid_", task.Info.ID), strconv.Itoa(task.Stage), topics.Succeeded
		if task.Info.Failed {
			end = topics.Failed
		} else if task.Info.Killed {
			end = topics.Killed
		}
		surplus[fact{topics.Started, attempt, stage, task.Info.Host}]--
		surplus[fact{end, attempt, stage, task.Info.Host}]--
		gap = max(gap, (took[attempt] - time.Duration(task.Info.Finish-task.Info.Launch)*time.Millisecond).Abs())
	}
	var errs []error
	for f, n := range surplus {
		if n != 0 {
			errs = append(errs, fmt.Errorf("%+d in Kafka: %v", n, f))
		}
	}
	return gap, errors.Join(errs...)
}
