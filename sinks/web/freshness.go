package web

import (
	"fmt"
	"time"
)

const (
	cutOffAfter = 15 * time.Second
	// idleAfter is longer than a window waits, by default, for a source that has fallen behind.
	idleAfter   = 90 * time.Second
	behindAfter = 5 * time.Minute
)

// Freshness says how far an answer can be taken for the present.
type Freshness struct {
	// Data is live, loading, cut_off, waiting, undiagnosed, idle, behind or recorded.
	Data string `json:"data"`
	// Notice is a sentence on why the data is not live.
	Notice string `json:"notice"`
}

// pulse is when things were last heard of. All times but judged are the wall clock's.
type pulse struct {
	started         time.Time
	read            time.Time // verdicts and incidents have been read up to it
	answered        time.Time // the last fetch of the partition that was heard from least recently
	verdict, sample time.Time // their last arrival in Kafka
	judged          time.Time // the event time of the newest verdict

	unreached   bool          // Kafka has refused every try since the start
	undiagnosed time.Duration // how long diagnosis has stood still, once that is too long
}

func (p pulse) freshness(now time.Time) Freshness {
	sampled := now.Sub(p.sample) < idleAfter
	switch {
	case p.unreached:
		return Freshness{"cut_off", "Kafka has not answered since Laggard started, so nothing is known of any node. Laggard keeps trying, and its log says why it fails."}
	case now.Sub(p.answered) > cutOffAfter:
		return Freshness{"cut_off", fmt.Sprintf("Kafka has not answered for %s, so these states may be out of date.", spell(now.Sub(p.answered)))}
	case p.read.Before(p.started) || now.Sub(p.read) > cutOffAfter:
		return Freshness{"loading", "Still reading earlier records from Kafka, so these states are not yet current."}
	case p.undiagnosed > 0:
		return Freshness{"undiagnosed", fmt.Sprintf("Diagnosis has made no progress for %s, so no incident opens or ends, and nobody is paged. "+
			"Is `laggard serve` running with the role diagnosis?", spell(p.undiagnosed))}
	case p.judged.IsZero() && sampled:
		return Freshness{"waiting", "No verdict yet. Host samples are arriving, and nodes appear once a job runs tasks on them."}
	case p.judged.IsZero():
		return Freshness{"waiting", "No verdict yet, and no host sample. Is `laggard ship` running on the nodes, with this cluster's name?"}
	case now.Sub(p.verdict) > idleAfter && sampled:
		return Freshness{"idle", fmt.Sprintf("No verdict for %s. Host samples still arrive: either no job is running, or detection has stopped.", spell(now.Sub(p.verdict)))}
	case now.Sub(p.verdict) > idleAfter:
		return Freshness{"idle", fmt.Sprintf("No verdict for %s, and no host samples arrive: the shippers have stopped, or a replay is over.", spell(now.Sub(p.verdict)))}
	case now.Sub(p.judged) > behindAfter:
		return Freshness{"behind", fmt.Sprintf("The newest verdict is on events of %s ago: this is a replay, or Laggard is catching up.", spell(now.Sub(p.judged)))}
	default:
		return Freshness{Data: "live"}
	}
}

func spell(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0f seconds", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f minutes", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0f hours", d.Hours())
	default:
		return fmt.Sprintf("%.0f days", d.Hours()/24)
	}
}
