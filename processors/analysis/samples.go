package analysis

import (
	"iter"
	"time"

	"laggard/topics"
)

// sampleFeed reads samples only as far as the events have come.
type sampleFeed struct {
	next func() (topics.Sample, error, bool)
	stop func()
	head topics.Sample
	held bool
}

func newSampleFeed(samples iter.Seq2[topics.Sample, error]) *sampleFeed {
	if samples == nil {
		samples = func(func(topics.Sample, error) bool) {}
	}
	next, stop := iter.Pull2(samples)
	return &sampleFeed{next: next, stop: stop}
}

// until hands over the samples from before end.
func (f *sampleFeed) until(end time.Time, take func(*topics.Sample, time.Time)) error {
	for {
		if !f.held {
			var err error
			if f.head, err, f.held = f.next(); err != nil || !f.held {
				return err
			}
		}
		if !f.head.Time.Before(end) {
			return nil
		}
		take(&f.head, end)
		f.held = false
	}
}
