// Package follow finds the schedulers' logs under YARN's log folders and turns
// what is appended to them into task events.
//
// It polls, at a pace that falls with a folder's age. Unlike inotify, that has
// no per-user limit to exhaust and no queue to overflow.
package follow

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"laggard/topics"
)

// Tick is how often [Follower.Poll] should be called.
const Tick = 500 * time.Millisecond

// maxDeleted bounds the deleted logs held open, and so the disk that they keep.
const maxDeleted = 512

// Outbox takes events and delivers them in order.
type Outbox interface {
	// Add queues an event and returns how many have been queued in all.
	Add(topics.TaskEvent) uint64
	// Acked is how many of them Kafka has acknowledged.
	Acked() uint64
	// Full asks for a pause. Meanwhile the logs themselves hold what is unsent.
	Full() bool
	// Correction is what will be added to every stamp.
	Correction() time.Duration
}

// Options says what to follow.
type Options struct {
	Dirs       []string
	Zone       *time.Location // of the logs' stamps
	Checkpoint string         // the file that remembers what was delivered
}

// Stats are counts since the start.
type Stats struct {
	Understood, NotUnderstood int // ApplicationMasters
	DroppedLogs               int // deleted, and given up before they were delivered
}

// Follower is not safe for concurrent use.
type Follower struct {
	zone       *time.Location
	out        Outbox
	log        *slog.Logger
	checkpoint *checkpoint
	folders    map[string]*folder
	agenda     agenda
	sources    []*source // recognised and unfinished, the oldest first
	faults     faults
	buffer     []byte
	polled     bool
	stats      Stats
}

// New fails if a log folder is closed to us, or if none of them exists. One
// that is missing among several may be a dead disk, and is only reported.
func New(opts Options, out Outbox, log *slog.Logger, now time.Time) (*Follower, error) {
	f := &Follower{zone: opts.Zone, out: out, log: log, folders: map[string]*folder{}, buffer: make([]byte, 64<<10)}
	var failures []error
	for _, dir := range opts.Dirs {
		dir, err := filepath.Abs(dir)
		if err == nil {
			_, err = os.ReadDir(dir)
		}
		if errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("log_dirs: %w: %s", err, grantAdvice)
		}
		if err != nil {
			failures = append(failures, err)
		}
		f.watch(dir, logDir, now)
	}
	if len(failures) > 0 && len(failures) == len(opts.Dirs) {
		return nil, fmt.Errorf("log_dirs: %w: %s", errors.Join(failures...), pathAdvice)
	}
	var err error
	f.checkpoint, err = loadCheckpoint(opts.Checkpoint, opts.Zone, log, now)
	return f, err
}

// Poll reads what is new.
func (f *Follower) Poll(now time.Time) {
	f.sources = slices.DeleteFunc(f.sources, func(s *source) bool { return !f.advance(s, now) })
	f.lookAtDueFolders(now)
	f.shed()
	if !f.polled {
		f.polled = true
		f.endVanished()
	}
	f.faults.report(f.log, now)
	f.checkpoint.settle(f.out.Acked())
	if err := f.checkpoint.saveIfDue(now); err != nil {
		f.faults.add(err)
	}
}

// advance reads a recognised log, and reports whether there may be more to come.
func (f *Follower) advance(s *source, now time.Time) bool {
	caughtUp := f.read(s, now)
	if caughtUp && s.tail.deleted(now) {
		f.line(s, s.tail.rest(), now)
		f.send(s, s.parser.End())
	}
	if s.parser.Ended() {
		s.tail.close()
		return false
	}
	if caughtUp {
		f.beat(s, now)
	}
	return true
}

// shed gives up the oldest deleted logs when too many wait for Kafka.
func (f *Follower) shed() {
	if len(f.sources) <= maxDeleted {
		return
	}
	held := 0
	for i, s := range slices.Backward(f.sources) {
		if s.tail.missing.IsZero() {
			continue
		}
		if held++; held > maxDeleted {
			f.stats.DroppedLogs++
			f.log.Error("gave up a deleted log that Kafka has not taken; its remaining task events are lost", "path", s.tail.path, "dropped_logs", f.stats.DroppedLogs)
			f.send(s, s.parser.End())
			s.tail.close()
			f.sources = slices.Delete(f.sources, i, i+1)
		}
	}
}

// endVanished ends the sources whose logs were deleted while no shipper ran.
func (f *Follower) endVanished() {
	for path, m := range f.checkpoint.Logs {
		if _, err := os.Lstat(path); !m.Ended && errors.Is(err, fs.ErrNotExist) {
			f.log.Warn("a log was deleted while the shipper was away; its last task events are lost", "path", path)
			end := topics.TaskEvent{Time: m.Time, Action: topics.SourceEnded, Source: m.Source, Job: m.Job}
			f.checkpoint.expect(f.out.Add(end), path, m.after(end))
		}
	}
}

// Stats returns the counts so far.
func (f *Follower) Stats() Stats { return f.stats }

// Close saves what has been acknowledged by now.
func (f *Follower) Close() error {
	for _, s := range f.sources {
		s.tail.close()
	}
	f.checkpoint.settle(f.out.Acked())
	return f.checkpoint.save()
}
