package analysis

import (
	"laggard/processors/detect"
	"laggard/topics"
)

// A trail is a [detect.Auditor] that keeps what it is shown, so that the real ones can run on another core.
type trail struct {
	// events are not copied, since they are their step's.
	events   []*topics.TaskEvent
	waves    []shown
	attempts []detect.Timed
}

type shown struct {
	detect.Wave
	after int // so many events
}

func (t *trail) Event(e *topics.TaskEvent) { t.events = append(t.events, e) }

func (t *trail) Wave(w *detect.Wave) {
	kept, from := shown{*w, len(t.events)}, len(t.attempts)
	t.attempts = append(t.attempts, w.Attempts...)
	kept.Attempts = t.attempts[from:]
	t.waves = append(t.waves, kept)
}

// replay shows it all to the auditors, in the same order, and empties it.
func (t *trail) replay(auditors []detect.Auditor) {
	for _, a := range auditors {
		next := 0
		for i := range t.waves {
			for ; next < t.waves[i].after; next++ {
				a.Event(t.events[next])
			}
			a.Wave(&t.waves[i].Wave)
		}
		for _, e := range t.events[next:] {
			a.Event(e)
		}
	}
	clear(t.events)
	clear(t.waves)
	clear(t.attempts)
	t.events, t.waves, t.attempts = t.events[:0], t.waves[:0], t.attempts[:0]
}
