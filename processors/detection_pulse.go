package processors

import (
	"fmt"
	"slices"
	"time"

	"laggard/internal/pulse"
	"laggard/topics"
)

// fruitlessFor is how long task events must keep coming to no effect. A stray one on an idle cluster is no stall.
const fruitlessFor = time.Minute

// debts are the verdicts that detection owes, in arrival time. A restart forgets them, and so counts anew.
type debts struct {
	waiting time.Time // since when windows have been open, with none closing
	// Task events that opened no window have come from first to last, with no verdict between.
	first, last time.Time
	why         string
}

func (o *debts) fruitless(beat time.Time, why string) {
	if beat.Sub(o.last).Abs() > fruitlessFor {
		o.first = beat
	}
	o.last, o.why = beat, why
}

// word says how far detection has come, and what holds it up.
func (d *detection) word() pulse.Word {
	inbox, owed := &d.Windows.Inbox, &d.owed
	word := pulse.Word{Step: pulse.Detection, Through: inbox.Beat, Blame: d.unread()}
	if len(d.Windows.Queue.Open) == 0 || owed.waiting.IsZero() || owed.waiting.After(inbox.Beat) {
		owed.waiting = inbox.Beat
	}
	switch waited := inbox.Beat.Sub(owed.waiting); {
	case waited > d.waits.LongestWait+3*topics.Window:
		word.Stall = pulse.Stall{Step: pulse.Windows, Why: d.whyWaiting(waited)}
	case owed.last.Sub(owed.first) >= fruitlessFor && inbox.Beat.Sub(owed.last) <= fruitlessFor:
		word.Stall = pulse.Stall{Step: pulse.Windows, Why: owed.why}
	}
	return word
}

// unread names an input partition that is far behind the others.
func (d *detection) unread() pulse.Stall {
	inbox := &d.Windows.Inbox
	far := inbox.Newest().Add(-30 * time.Second)
	for _, topic := range []string{d.cluster.Tasks(), d.cluster.Samples()} {
		if p := slices.IndexFunc(inbox.Read[topic], far.After); p >= 0 || len(inbox.Read[topic]) == 0 {
			return pulse.Stall{Step: pulse.Intake, Why: fmt.Sprintf("partition %d of %s is not being read, or is far behind the others", max(p, 0), topic)}
		}
	}
	return pulse.Stall{}
}

func (d *detection) whyWaiting(waited time.Duration) string {
	if silence := d.Windows.Inbox.Beat.Sub(d.Windows.Watermark.Heard); silence > d.waits.LongestWait/2 {
		return fmt.Sprintf("task events and samples all stopped %s ago, in the middle of a job: can the shippers reach Kafka?", silence.Round(time.Second))
	}
	return fmt.Sprintf("none has closed for %s, and the next ends at %s", waited.Round(time.Second), d.Windows.Queue.Open[0].End.UTC().Format(time.RFC3339))
}

func (d *detection) whyLate(e *topics.TaskEvent) string {
	return fmt.Sprintf("every task event comes too late: those up to %s are judged, and %.80q tells of %s; check its clock and time zone, and give a replay a cluster name of its own",
		d.Windows.Queue.Closed.UTC().Format(time.RFC3339), e.Source, e.Time.UTC().Format(time.RFC3339))
}
