package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// execute runs a short command, and puts its output in the error.
func execute(ctx context.Context, command ...string) error {
	if out, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", strings.Join(command, " "), err, out)
	}
	return nil
}

// await polls until done reports true.
func await(ctx context.Context, limit time.Duration, what string, done func() bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("gave up after %s", limit))
	defer cancel()
	for !done() {
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
		case <-time.After(250 * time.Millisecond):
		}
	}
	return nil
}

// process is a command that leads a process group.
type process struct {
	pid  int
	log  string
	done chan struct{}
	err  error // set when done is closed
}

func launch(cmd *exec.Cmd, log string) (*process, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{pid: cmd.Process.Pid, log: log, done: make(chan struct{})}
	go func() {
		if err := cmd.Wait(); err != nil {
			p.err = fmt.Errorf("%w: see %s", err, log)
		}
		close(p.done)
	}()
	return p, nil
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *process) wait() error {
	<-p.done
	return p.err
}

// stop ends the process and its children. One that has ended by itself is an
// error, because the run relied on it.
func (p *process) stop(ctx context.Context) error {
	if p.ended() {
		return fmt.Errorf("a process ended too early: see %s", p.log)
	}
	if err := syscall.Kill(-p.pid, syscall.SIGKILL); err != nil {
		return err
	}
	return await(ctx, time.Minute, "the end of the process that writes "+p.log, func() bool { return syscall.Kill(-p.pid, 0) != nil })
}
