package shippers

import (
	"errors"
	"fmt"
	"log/slog"
	"os"

	"golang.org/x/sys/unix"
)

var errStateTaken = errors.New("another shipper is using it: stop that one, or give this one a state_dir of its own")

// A stateLock keeps a second shipper from one cluster's checkpoint and spool.
// It locks folders, since a full disk has no room for a lock file, and the
// kernel lets go of them however the process ends.
type stateLock struct {
	stateDir, spoolDir string
	held               []*os.File
	warned             bool
}

// take fails only if another shipper has the lock. A folder that cannot be made
// or locked is no reason to stop shipping, so take may be called again.
func (l *stateLock) take(log *slog.Logger) error {
	if len(l.held) > 0 {
		return nil
	}
	err := l.lock()
	if err == nil {
		return nil
	}
	l.release()
	if errors.Is(err, unix.EWOULDBLOCK) {
		return fmt.Errorf("state_dir %q: %w", l.stateDir, errStateTaken)
	}
	if !l.warned {
		l.warned = true
		log.Warn("cannot lock state_dir, so nothing keeps a second shipper out of it", "state_dir", l.stateDir, "error", err)
	}
	return nil
}

// lock shares state_dir with the shippers of other clusters, whose files have
// other names, unless there is no room for a folder of this cluster's own.
func (l *stateLock) lock() error {
	if os.MkdirAll(l.spoolDir, 0o700) != nil {
		return l.flock(l.stateDir, unix.LOCK_EX)
	}
	if err := l.flock(l.stateDir, unix.LOCK_SH); err != nil {
		return err
	}
	return l.flock(l.spoolDir, unix.LOCK_EX)
}

func (l *stateLock) flock(path string, how int) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	l.held = append(l.held, dir)
	return unix.Flock(int(dir.Fd()), how|unix.LOCK_NB)
}

func (l *stateLock) release() {
	for _, dir := range l.held {
		_ = dir.Close()
	}
	l.held = nil
}
