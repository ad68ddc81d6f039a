// Package demo plays a recording of real Hadoop through the whole pipeline.
package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"laggard/internal/broker"
	"laggard/internal/bus"
	"laggard/internal/config"
	"laggard/internal/server"
	"laggard/shippers/archive"
	"laggard/shippers/replay"
)

//go:embed recording
var recording embed.FS

const introduction = `This is a recording of real Hadoop 3.4.2 running TeraSort on five workers. Partway through, a
fault was started on one of them. Its log and host samples now play at %gx speed through
Kafka (%s) and the same processors as on a live cluster.

`

// Run plays the recording and tells on out what the pipeline makes of it. If
// cfg names no broker, it starts the embedded one.
func Run(ctx context.Context, cfg config.Config, speed float64, out io.Writer, log *slog.Logger) error {
	pace := replay.DefaultConfig()
	pace.Speed = speed
	if err := pace.Validate(); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "laggard-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, recording); err != nil {
		return err
	}
	logs, err := archive.Open([]string{filepath.Join(dir, "recording", "syslog.gz")}, archive.Options{Zone: time.UTC})
	if err != nil {
		return err
	}
	defer logs.Close()

	embedded, err := broker.Start(broker.Config{})
	if err != nil {
		return err
	}
	defer embedded.Close()
	cfg.Cluster, cfg.Kafka.Brokers = "demo", []string{embedded.Addr()}
	b := bus.New(cfg.Kafka, log)
	defer b.Close()
	if err := server.CreateTopics(ctx, cfg, b, log); err != nil {
		return err
	}

	fmt.Fprintf(out, introduction, speed, "embedded")
	story, err := newStory(logs.Events(), out)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Run(ctx, cfg, nil, b, log) })
	group.Go(func() error {
		return replay.Run(ctx, pace, cfg.Cluster, b, logs.Events(), archive.Samples([]string{filepath.Join(dir, "recording", "samples.gz")}), log)
	})
	group.Go(func() error { return story.tell(ctx, cfg.Cluster, b) })
	if err := group.Wait(); !errors.Is(err, errTheEnd) {
		return err
	}
	return nil
}
