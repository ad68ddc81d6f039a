package follow

import (
	"cmp"
	"strings"
	"time"
)

// An AM that has told of no attempt by this long after its last change is
// counted as not understood.
const coveragePatience = 2 * time.Minute

type coverage uint8

const (
	undecided coverage = iota
	understood
	notUnderstood
)

// isFirstContainer tells where an AM nearly always runs. For a log that is not
// understood there is no better sign.
func (d *folder) isFirstContainer() bool {
	return d.level == containerDir && strings.HasSuffix(d.path, "_000001")
}

func (f *Follower) understand(d *folder) {
	if d.coverage == notUnderstood {
		f.stats.NotUnderstood--
	}
	if d.coverage != understood {
		d.coverage = understood
		f.stats.Understood++
	}
}

func (f *Follower) cover(d *folder, gone bool, now time.Time) {
	if d.coverage != undecided || !d.isFirstContainer() || d.active.Before(f.checkpoint.Since) {
		return
	}
	// The folder's own time, unlike active, does not move with a busy log.
	if gone || now.Sub(time.Unix(0, d.modified)) >= coveragePatience {
		d.coverage = notUnderstood
		f.stats.NotUnderstood++
		f.log.Warn("an application's log has told of no task, so it is not watched",
			"folder", d.path, "why", cmp.Or(d.why, "it is not a log that Laggard reads"),
			"not_understood", f.stats.NotUnderstood, "understood", f.stats.Understood)
	}
}
