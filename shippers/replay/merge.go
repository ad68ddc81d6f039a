package replay

import (
	"iter"
	"time"

	"laggard/topics"
)

// A record is an event or a sample.
type record struct {
	at     time.Time
	event  *topics.TaskEvent
	sample *topics.Sample
}

// merge interleaves by stamp, with a sample ahead of an event at the same time.
// It ends at the first error.
func merge(events iter.Seq2[topics.TaskEvent, error], samples iter.Seq2[topics.Sample, error]) iter.Seq2[record, error] {
	if samples == nil {
		samples = func(func(topics.Sample, error) bool) {}
	}
	return func(yield func(record, error) bool) {
		next, stop := iter.Pull2(events)
		defer stop()
		event, err, more := next()
		eventsWhile := func(due func() bool) bool {
			for ; more && (err != nil || due()); event, err, more = next() {
				if e := event; !yield(record{at: e.Time, event: &e}, err) || err != nil {
					return false
				}
			}
			return true
		}
		for s, err := range samples {
			if !eventsWhile(func() bool { return event.Time.Before(s.Time) }) || !yield(record{at: s.Time, sample: &s}, err) || err != nil {
				return
			}
		}
		eventsWhile(func() bool { return true })
	}
}
