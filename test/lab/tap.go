package main

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"laggard/internal/bus"
	"laggard/topics"
)

// tap reads Laggard's public topics, as any user of them could.
type tap struct {
	mu      sync.Mutex
	samples []sampleRecord
	latest  map[string]time.Time // each host's last sample
	events  []topics.TaskEvent
}

// sampleRecord keeps a sample as the shipper wrote it.
type sampleRecord struct {
	time time.Time
	json []byte
}

func newTap(ctx context.Context, b *bus.Bus) *tap {
	t := &tap{latest: map[string]time.Time{}}
	go func() {
		if err := b.Consume(ctx, cluster.Name("tap"), []string{cluster.Samples(), cluster.Tasks(), cluster.Incidents()}, t.take); err != nil {
			slog.Error("cannot read Kafka", "error", err)
		}
	}()
	return t
}

func (t *tap) take(_ context.Context, fetch bus.Fetch) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, m := range fetch.Messages {
		switch fetch.Topic {
		case cluster.Samples():
			s, err := topics.DecodeSample(m.Value)
			if err != nil {
				return err
			}
			t.samples, t.latest[s.Host] = append(t.samples, sampleRecord{s.Time, slices.Clone(m.Value)}), s.Time
		case cluster.Tasks():
			e, err := topics.DecodeTaskEvent(m.Value)
			if err != nil {
				return err
			}
			t.events = append(t.events, e)
		default:
			i, err := topics.DecodeIncident(m.Value)
			if err != nil {
				return err
			}
			slog.Info("Laggard reports", "host", i.Host, "change", i.Change, "cause", i.Cause, "reason", i.Reason)
		}
	}
	return nil
}

func (t *tap) lastSample(host string) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.latest[host]
}

// samplesIn returns the samples of a period in time order, one to a line.
func (t *tap) samplesIn(p period) []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	slices.SortStableFunc(t.samples, func(a, b sampleRecord) int { return a.time.Compare(b.time) })
	var lines []byte
	for _, s := range t.samples {
		if p.holds(s.time) {
			lines = append(append(lines, s.json...), '\n')
		}
	}
	return lines
}

func (t *tap) eventsOf(job string) []topics.TaskEvent {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.events), func(e topics.TaskEvent) bool { return e.Job != job })
}
