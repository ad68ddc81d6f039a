package main

import (
	"context"
	"fmt"
	"hash/crc32"
	"sync/atomic"
	"time"

	"laggard/internal/bus"
	"laggard/test/eval/sim"
	"laggard/topics"
)

const day = 24 * time.Hour

// week plays seven days of a small cluster as fast as the server takes them.
// Nodes drain and return, and each is replaced by one of a new name every six hours.
func (b *bench) week(ctx context.Context) error {
	c, err := b.newCluster(ctx)
	if err != nil {
		return err
	}
	server, err := serve(ctx, b.binary, c)
	if err != nil {
		return err
	}
	defer server.stop()
	var checkpoint atomic.Int64
	defer c.watch(ctx, c.Detection()+"-table", func(m bus.Received) { checkpoint.Store(int64(len(m.Value))) })()

	scenario := sim.Scenario{
		Seed: 1, Length: 8 * day, SampleEvery: 30 * time.Second,
		Cluster: sim.Cluster{Nodes: 10, Slots: 4, CPU: 0.8, Churn: 0.3},
		Work:    sim.Work{Jobs: 2, Load: 1, MapSeconds: 90, Unlike: 1.5, Waves: 4, Reduces: 0.25, SlowStart: 0.8, Doomed: 0.02},
		Faults:  []sim.Fault{{Node: 1, Kind: sim.Intermittent, From: time.Hour, Factor: 3, Cause: topics.CauseIO}},
	}
	f := newFeed(c, scenario, time.Now().Add(-9*day).Truncate(day))
	defer f.close()
	f.keepEvent = func(e *topics.TaskEvent) bool { e.Host = replaced(e.Host, e.Start); return true }
	f.keepSample = func(s *topics.Sample) bool { s.Host = replaced(s.Host, s.Time); return true }

	fmt.Println("| Day | Records | Verdicts | Detection's checkpoint, KiB | Resident MiB | Open files | Goroutines |")
	for n := 1; n <= 7; n++ {
		if err := f.rush(ctx, f.now.Add(b.long(day)), 10*time.Minute); err != nil {
			return err
		}
		published := time.Now()
		var m map[string]float64
		err := until(ctx, func() (_ bool, err error) {
			time.Sleep(250 * time.Millisecond) // a scrape asks Kafka for each group's lag
			m, err = server.metrics(ctx)
			read := m["laggard_detection_input_age_seconds"]
			judged := m["laggard_detection_watermark_age_seconds"] < time.Since(f.now.Add(-10*time.Minute)).Seconds()
			return read > 0 && read < time.Since(published).Seconds() && judged, err
		})
		if err != nil {
			return err
		}
		u, err := server.usage()
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %d | %.0f | %d | %d | %d | %.0f |\n", n, f.events+f.samples, m["laggard_detection_verdicts_total"],
			checkpoint.Load()>>10, u.memoryMiB, u.files, m["go_goroutines"])
	}
	return nil
}

// replaced names the machine that stood in a host's place at a time.
func replaced(host string, at time.Time) string {
	const life = 6 * 3600
	if host == "" {
		return ""
	}
	return fmt.Sprintf("%s-%d", host, (at.Unix()+int64(crc32.ChecksumIEEE([]byte(host)))%life)/life)
}
