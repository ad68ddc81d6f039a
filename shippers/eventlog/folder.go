package eventlog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"laggard/internal/bus"
	"laggard/shippers/hadoopfs"
)

const (
	// readers is how many of a folder's logs are read at once.
	readers = 16
	// restPerEntry spaces the listings of a large folder: 100,000 entries earn 30 s.
	restPerEntry = 300 * time.Microsecond
	// overlap is how far the horizon stays behind the folder's last change.
	overlap = time.Hour
	// oldestRolling bounds the first search for running logs, which must look into each rolling one.
	oldestRolling = 7 * 24 * time.Hour
)

// A folder finds the logs in one spark.eventLog.dir, and has each followed.
type folder struct {
	cfg     Config
	at      hadoopfs.Location
	fs      hadoopfs.FS
	out     output
	metrics folderMetrics
	log     *slog.Logger

	failures, damages rate.Sometimes
	turns             turns
	following         sync.WaitGroup

	self entry
	// changed is the folder's time at its last listing. It is trusted once two listings
	// have begun at it, since a change within the same tick of the clock leaves it as it is.
	changed time.Time
	trusted bool

	mu   sync.Mutex
	logs map[string]entry // as they were when found or done
}

// turns bounds how many logs are read at once.
type turns chan struct{}

func (t turns) take()    { t <- struct{}{} }
func (t turns) release() { <-t }

func newFolder(cfg Config, at hadoopfs.Location, files hadoopfs.FS, out output, m metrics, log *slog.Logger) *folder {
	f := &folder{
		cfg: cfg, at: at, fs: files, out: out, metrics: m.of(at.String()), log: log.With("folder", at.String()),
		turns: make(turns, readers), logs: map[string]entry{},
	}
	f.failures.Interval, f.damages.Interval, f.damages.First = time.Minute, time.Minute, 10
	return f
}

// follow carries on from the journal's entries until ctx ends.
func (f *folder) follow(ctx context.Context, known map[string]entry) {
	defer f.metrics.down.Set(0)
	defer f.following.Wait()
	if f.self = known[""]; f.self.Folder == "" {
		// Noted at once, so that an outage or a kill does not move the start.
		f.self = entry{Folder: f.at.String(), Sent: position{Time: time.Now().Add(-f.cfg.LookBack)}}
		if f.out.journal(ctx, f.self) != nil {
			return
		}
	}
	f.log.Info("following event logs")
	for name, e := range known {
		if name != "" {
			f.start(ctx, e)
		}
	}
	for ctx.Err() == nil {
		var listed int
		_ = bus.Retry(ctx, f.log, "list the event logs", func() (err error) { // it fails only when ctx ends
			if listed, err = f.look(ctx); err != nil {
				f.metrics.down.Set(1)
			}
			return err
		})
		f.metrics.down.Set(0)
		_ = sleep(ctx, max(f.cfg.Interval, time.Duration(listed)*restPerEntry))
	}
}

// look lists the folder if it has changed, and returns how many entries that took.
func (f *folder) look(ctx context.Context) (listed int, _ error) {
	info, err := f.fs.Stat(f.at.Path)
	if err != nil {
		return 0, err
	}
	unchanged := info.ModTime().Equal(f.changed)
	if unchanged && f.trusted {
		return 0, nil
	}
	began, first, horizon := time.Now(), f.self.Horizon.IsZero(), f.self.Horizon
	if first {
		horizon = f.self.Sent.Time
	}
	var fresh, old []fs.FileInfo
	err = f.fs.List(f.at.Path, func(info fs.FileInfo) {
		listed++
		switch _, isLog := logName(info); {
		case !isLog:
		case !info.ModTime().Before(horizon):
			fresh = append(fresh, info)
		case first && mayRun(info):
			old = append(old, info)
		}
	})
	if f.metrics.listed.Add(float64(listed)); err != nil {
		return listed, err
	}
	if err := f.admit(ctx, fresh); err != nil {
		return listed, err
	}
	if err := f.adopt(ctx, old); err != nil {
		return listed, err
	}
	f.changed, f.trusted = info.ModTime(), unchanged
	// The journal now has every log that changed before the listing, by either clock.
	listing := slices.MinFunc([]time.Time{f.changed, began}, time.Time.Compare)
	f.self.Horizon = slices.MaxFunc([]time.Time{horizon, listing.Add(-overlap)}, time.Time.Compare)
	return listed, f.out.journal(ctx, append([]entry{f.self}, f.forget(fresh)...)...)
}

// mayRun reports whether an old log is worth a look. HDFS moves a file's time only when it is closed.
func mayRun(info fs.FileInfo) bool {
	if info.IsDir() {
		return time.Since(info.ModTime()) < oldestRolling
	}
	return strings.HasSuffix(info.Name(), inProgress)
}

// admit follows the logs that are new, the oldest first.
func (f *folder) admit(ctx context.Context, found []fs.FileInfo) error {
	slices.SortFunc(found, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, info := range found {
		if e, isNew := f.entryFor(info); isNew {
			if err := f.out.journal(ctx, e); err != nil {
				return err
			}
			f.start(ctx, e)
		}
	}
	return nil
}

// adopt watches the old logs that have not finished. Most are of dead drivers, so none is read until it grows.
func (f *folder) adopt(ctx context.Context, found []fs.FileInfo) error {
	for _, info := range found {
		e, isNew := f.entryFor(info)
		if !isNew {
			continue
		}
		p, err := f.layoutOf(e).open(lastPiece)
		if err == nil {
			e.Read = mark{p.name, p.size}
			_ = p.Close() // it was not even read
		}
		switch {
		case errors.Is(err, fs.ErrPermission):
			f.failures.Do(func() {
				f.log.Warn("cannot tell if an old log still runs, so it is read only when it ends", "error", err)
			})
		case err == nil && p.final, errors.Is(err, fs.ErrNotExist):
		default:
			if _, away := f.fs.Stat(f.at.Path); err != nil && away != nil {
				return fmt.Errorf("look for running logs: %w", away)
			}
			if err := f.out.journal(ctx, e); err != nil {
				return err
			}
			f.start(ctx, e)
		}
	}
	return nil
}

func (f *folder) entryFor(info fs.FileInfo) (_ entry, isNew bool) {
	name, _ := logName(info)
	f.mu.Lock()
	defer f.mu.Unlock()
	_, known := f.logs[name]
	return entry{Folder: f.self.Folder, Name: name, Rolls: info.IsDir(), Sent: f.self.Sent}, !known
}

func (f *folder) layoutOf(e entry) layout {
	return layout{fs: f.fs, path: path.Join(f.at.Path, e.Name), rolls: e.Rolls}
}

// start follows a log that is not done, once it has a turn.
func (f *folder) start(ctx context.Context, e entry) {
	if f.note(e); !e.Done.IsZero() {
		return
	}
	f.turns.take()
	f.metrics.running.Inc()
	f.following.Go(func() {
		defer f.turns.release()
		defer f.metrics.running.Dec()
		if a := (&application{folder: f, layout: f.layoutOf(e), entry: e}); a.follow(ctx) == nil {
			f.note(a.entry)
		}
	})
}

func (f *folder) note(e entry) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.logs[e.Name] = e
}

// forget drops the logs that are long done, and too old for a listing to offer them again.
func (f *folder) forget(fresh []fs.FileInfo) (forgotten []entry) {
	offered := make(map[string]bool, len(fresh))
	for _, info := range fresh {
		name, _ := logName(info)
		offered[name] = true
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for name, e := range f.logs {
		if !offered[name] && !e.Done.IsZero() && time.Since(e.Done) > overlap {
			delete(f.logs, name)
			e.Forgotten = true
			forgotten = append(forgotten, e)
		}
	}
	return forgotten
}
