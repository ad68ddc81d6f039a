package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"laggard/test/eval/sim"
)

// labLog is a real job on five workers, which takes under three minutes.
const labLog = "test/lab/recordings/logs/09.log.gz"

// analyze times `laggard analyze` and `grep -c` on the same files.
func (b *bench) analyze(ctx context.Context) error {
	fmt.Println("| Logs | MB | grep, s | analyze, s | Ratio | CPU seconds | Peak MiB |")
	for _, kind := range []struct {
		name  string
		write func(dir string, bytes float64) error
		size  float64
	}{{"real, copied", copiedLogs, 1e9}, {"simulated, no chatter", denseLogs, 2e8}} {
		var seconds []float64
		for _, size := range []float64{kind.size / 10, kind.size} {
			dir := filepath.Join(b.dir, "logs")
			if err := kind.write(dir, size*b.scale); err != nil {
				return err
			}
			took, err := b.analyzeFolder(ctx, kind.name, filepath.Join(dir, "userlogs"))
			if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
				return err
			}
			seconds = append(seconds, took)
		}
		fmt.Printf("ten times the input: %.1f times the time\n", 10*seconds[1]/seconds[0])
	}
	return nil
}

// analyzeFolder returns the seconds that a byte took.
func (b *bench) analyzeFolder(ctx context.Context, name, dir string) (float64, error) {
	logs, _ := filepath.Glob(filepath.Join(dir, "*", "*", "syslog"))
	var size float64
	for _, path := range logs {
		info, err := os.Stat(path)
		if err != nil {
			return 0, err
		}
		size += float64(info.Size())
	}
	grep, err := quickest(ctx, 3, "grep", "-rc", "ASSIGNED to RUNNING", dir)
	if err != nil {
		return 0, err
	}
	ours, err := quickest(ctx, 2, b.binary, "analyze", "--json", "--zone", "UTC", dir)
	fmt.Printf("| %s | %.0f | %.2f | %.2f | %.1f | %.2f | %d |\n", name, size/1e6, grep.seconds, ours.seconds, ours.seconds/grep.seconds, ours.cpuSeconds, ours.peakMiB)
	return ours.seconds / size, err
}

type timing struct {
	seconds, cpuSeconds float64
	peakMiB             uint64
}

// quickest runs a command several times, so that its files are cached.
func quickest(ctx context.Context, times int, program string, args ...string) (best timing, _ error) {
	for range times {
		began := time.Now()
		p, err := start(ctx, program, args...)
		if err != nil {
			return best, err
		}
		var t timing
		for t.seconds == 0 {
			select {
			case <-p.exited:
				t.seconds = time.Since(began).Seconds()
			case <-time.After(10 * time.Millisecond):
				u, _ := p.usage() // it may just have ended
				t.peakMiB = max(t.peakMiB, u.peakMiB)
			}
		}
		state := p.cmd.ProcessState
		if !state.Success() {
			return best, fmt.Errorf("%s: %s", program, state)
		}
		if t.cpuSeconds = (state.UserTime() + state.SystemTime()).Seconds(); best.seconds == 0 || t.seconds < best.seconds {
			best = t
		}
	}
	return best, nil
}

// copiedLogs repeats the lab's log as other jobs, 20 at a time on 100 nodes.
func copiedLogs(dir string, size float64) error {
	packed, err := os.ReadFile(labLog)
	if err != nil {
		return err
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	original, err := io.ReadAll(unpacker)
	_, id, _ := bytes.Cut(original, []byte("appattempt_"))
	clusterStamp, _, _ := bytes.Cut(id, []byte("_"))
	for n := 0; err == nil && float64(n*len(original)) < size; n++ {
		text := bytes.ReplaceAll(original, clusterStamp, fmt.Append(nil, 1_700_000_000_000+n))
		text = bytes.ReplaceAll(text, []byte("worker"), fmt.Appendf(nil, "rack%02d", n%20))
		restamp(text, time.Duration(n/20)*3*time.Minute)
		var out *os.File
		if out, err = create(filepath.Join(dir, "userlogs", fmt.Sprint("application_", n), "container_1", "syslog")); err == nil {
			_, err = out.Write(text)
			err = errors.Join(err, out.Close())
		}
	}
	return err
}

// restamp moves a log's lines on by whole minutes.
func restamp(text []byte, by time.Duration) {
	const layout = "2006-01-02 15:04"
	var from, to string
	for line := range bytes.Lines(text) {
		if stamp := line[:min(len(line), len(layout))]; string(stamp) != from {
			at, err := time.Parse(layout, string(stamp))
			if err != nil {
				continue
			}
			from, to = string(stamp), at.Add(by).Format(layout)
		}
		copy(line, to)
	}
}

// denseLogs has only the lines that tell of attempts, which is the hardest case.
func denseLogs(dir string, size float64) error {
	const nodes, bytesPerSecond = 100, 70_000
	_, err := simulatedLogs(busy(nodes, time.Duration(size/bytesPerSecond)*time.Second), dir)
	return err
}

// simulatedLogs writes a run's AM logs under dir, and lists them.
func simulatedLogs(s sim.Scenario, dir string) ([]string, error) {
	s.SampleEvery = time.Hour
	if _, err := s.Write(dir); err != nil {
		return nil, err
	}
	return filepath.Glob(filepath.Join(dir, "userlogs", "*", "*", "syslog"))
}
