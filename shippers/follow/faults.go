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
type faults struct{ denied, other fault }

type fault struct {
	example error
	next    time.Time
}

func (f *faults) add(err error) {
	if errors.Is(err, fs.ErrPermission) && !errors.Is(err, errCheckpoint) {
		f.denied.example = err
	} else {
		f.other.example = err
	}
}

func (f *faults) report(log *slog.Logger, now time.Time) {
	f.denied.report(log, now, "cannot read YARN's logs, so jobs go unwatched. "+grantAdvice)
	f.other.report(log, now, "cannot use a file or folder: check its disk, and the settings log_dirs and state_dir")
}

func (f *fault) report(log *slog.Logger, now time.Time, message string) {
	if f.example != nil && !now.Before(f.next) {
		log.Error(message, "error", f.example)
		f.example, f.next = nil, now.Add(faultsEvery)
	}
}
