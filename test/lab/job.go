package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

const jobLimit = 15 * time.Minute

// job is a submitted YARN application.
type job struct {
	client      *process
	application string
	folder      string // of its logs on the master
}

var submitted = regexp.MustCompile(`Submitted application (application_\w+)\n`)

func (l lab) submit(ctx context.Context, command []string) (*job, error) {
	client, err := l.start(ctx, master, "job", command...)
	if err != nil {
		return nil, err
	}
	j := &job{client: client}
	return j, j.await(ctx, "the job's submission", func() bool {
		m := submitted.FindSubmatch(readSoFar(client.log))
		if m != nil {
			j.application = string(m[1])
			j.folder = filepath.Join(l.userlogs(master), j.application)
		}
		return m != nil
	})
}

// await fails if the job ends first.
func (j *job) await(ctx context.Context, what string, done func() bool) error {
	if err := await(ctx, jobLimit, what, func() bool { return j.client.ended() || done() }); err != nil || done() {
		return err
	}
	return fmt.Errorf("the job ended before %s: see %s", what, j.client.log)
}

func (j *job) awaitMaps(ctx context.Context, n int) error {
	return j.await(ctx, fmt.Sprintf("the end of %d maps", n), func() bool { return j.hasFinished(n) })
}

func (j *job) hasFinished(maps int) bool { return len(mapDone.FindAllIndex(j.amLog(), maps)) == maps }

func (j *job) finish(ctx context.Context) error {
	if err := await(ctx, jobLimit, "the end of the job", j.client.ended); err != nil {
		return err
	}
	return j.client.wait()
}

func (j *job) amLog() []byte {
	container := "container" + j.application[len("application"):] + "_01_000001"
	return readSoFar(filepath.Join(j.folder, container, "syslog"))
}

// readSoFar reads a log. One that is not there yet is empty.
func readSoFar(log string) []byte {
	content, _ := os.ReadFile(log)
	return content
}
