package main

import (
	"context"
	"log/slog"
	"os"
	"time"
)

func conduct(ctx context.Context, opts options, runs []run) error {
	l := lab{options: opts}
	l.groups, _ = labCgroups()
	l.javaHome, _ = findJavaHome()
	if err := l.buildMachine(ctx); err != nil { return err }
	slog.Info("start")
	if err := l.startHadoop(ctx); err != nil { return err }
	slog.Info("up")
	// dev: each line of the fifo is a run
	for {
		b, err := os.ReadFile("/tmp/lab-cmd")
		if err != nil { time.Sleep(time.Second); continue }
		os.Remove("/tmp/lab-cmd")
		name := string(b[:len(b)-1])
		slog.Info("begin", "n", name)
		if name == "spark" { slog.Info("end", "e", l.do(ctx, "spark", l.sparkCommand()...)); continue }
		l.do(ctx, "rm", l.hadoop("fs.FsShell", "-rm", "-r", "-f", "/out")...)
		slog.Info("end", "e", l.do(ctx, "job", l.jobCommand(run{job: name, late: true, passes: 1})...))
	}
}
type recordings string
func (recordings) names() ([]string, error) { return nil, nil }
