package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
)

// process is a running `laggard`.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	listen string // of its metrics
}

func start(ctx context.Context, program string, args ...string) (*process, error) {
	p := &process{cmd: exec.CommandContext(ctx, program, args...), exited: make(chan struct{})} //nolint:gosec // the operator names the binary
	// Given /dev/null, grep would stop at the first match.
	p.cmd.Stdout, p.cmd.Stderr = io.Discard, os.Stderr
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // ProcessState has the outcome
		close(p.exited)
	}()
	return p, nil
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.exited
}

// serve starts `laggard serve` on the cluster, and waits until it answers.
func serve(ctx context.Context, binary string, c *cluster, args ...string) (*process, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	listen := listener.Addr().String()
	if err := listener.Close(); err != nil {
		return nil, err
	}
	p, err := start(ctx, binary, append(c.flags("serve", "--set", "http.listen="+listen), args...)...)
	if err != nil {
		return nil, err
	}
	p.listen = listen
	return p, until(ctx, func() (bool, error) {
		if _, err := p.usage(); err != nil {
			return false, err
		}
		_, err := p.metrics(ctx)
		return err == nil, nil
	})
}

// usage is what a process has taken so far.
type usage struct {
	at                 time.Time
	cpuSeconds         float64
	memoryMiB, peakMiB uint64 // resident
	files              int
}

// cores returns the mean number of cores used since before.
func (u usage) cores(before usage) float64 {
	return (u.cpuSeconds - before.cpuSeconds) / u.at.Sub(before.at).Seconds()
}

func (p *process) usage() (usage, error) { return usageOf(p.cmd.Process.Pid) }

// usageOf reads /proc, since the peak that wait4 reports includes the parent's.
func usageOf(pid int) (usage, error) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}, fmt.Errorf("the process has ended: %w", err)
	}
	stat, statErr := proc.Stat()
	status, statusErr := proc.NewStatus()
	files, err := proc.FileDescriptorsLen()
	return usage{time.Now(), stat.CPUTime(), status.VmRSS >> 20, status.VmHWM >> 20, files}, errors.Join(statErr, statusErr, err)
}

// metrics returns each counter and gauge, summed over its labels.
func (p *process) metrics(ctx context.Context) (map[string]float64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.listen+"/metrics", http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	sums := map[string]float64{}
	for name, family := range families {
		for _, m := range family.GetMetric() {
			sums[name] += m.GetCounter().GetValue() + m.GetGauge().GetValue()
		}
	}
	return sums, err
}
