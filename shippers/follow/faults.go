package follow

import (
	"errors"
	"io/fs"
	"log/slog"
	"time"
)

const (
	faultsEvery = time.Minute

	grantAdvice = "YARN closes its log folders to other users: run the shipper with CAP_DAC_READ_SEARCH (systemd: AmbientCapabilities=CAP_DAC_READ_SEARCH)"
	pathAdvice  = "list the folders of yarn.nodemanager.log-dirs"
)

// faults repeats what is wrong once a minute for as long as it lasts: a node
// whose logs cannot be read must never pass for an idle one.
type faults struct{ denied, other, state fault }

type fault struct {
	example error
	next    time.Time
}

func (f *faults) add(err error) {
	if errors.Is(err, fs.ErrPermission) {
		f.denied.example = err
	} else {
		f.other.example = err
	}
}

func (f *faults) report(log *slog.Logger, now time.Time) {
	f.denied.report(log, now, "cannot read YARN's logs, so jobs go unwatched. "+grantAdvice)
	f.other.report(log, now, "cannot read a log or its folder: check its disk, and the setting log_dirs")
	f.state.report(log, now, "cannot write to state_dir; shipping goes on, but a restart may repeat events, or lose those of deleted logs")
}

func (f *fault) report(log *slog.Logger, now time.Time, message string) {
	if f.example != nil && !now.Before(f.next) {
		log.Error(message, "error", f.example)
		f.example, f.next = nil, now.Add(faultsEvery)
	}
}
