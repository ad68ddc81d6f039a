package publish

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"laggard/topics"
)

const (
	maxEvents  = 5000
	maxSamples = 600 // ten minutes' worth
	// A write that had to connect first is too slow to time the broker's clock.
	clockTries = 3
)

// Outbox rides out an outage in bounded memory, and corrects a wrong clock.
// At its limit it drops the oldest samples. It never drops a task event, but
// says that it is full.
type Outbox struct {
	publisher Publisher
	events    *queue[topics.TaskEvent]
	samples   *queue[topics.Sample]
	clock     clock
	dropped   atomic.Uint64
	closing   chan struct{}
	abandon   context.CancelFunc
	senders   sync.WaitGroup
}

// NewOutbox sends until it is closed. No event leaves before a sample has,
// since that write is what shows the broker's clock.
func NewOutbox(p Publisher) *Outbox {
	ctx, abandon := context.WithCancel(context.Background())
	o := &Outbox{
		publisher: p, events: newQueue[topics.TaskEvent](), samples: newQueue[topics.Sample](),
		closing: make(chan struct{}), abandon: abandon,
	}
	o.senders.Go(func() {
		for try := 0; try < clockTries && !o.clock.learnt && o.sendSamples(ctx, 1); try++ {
		}
		if _, sent := o.samples.counts(); sent == 0 {
			return
		}
		o.senders.Go(func() {
			for o.sendEvents(ctx) {
			}
		})
		for o.sendSamples(ctx, Batch) {
		}
	})
	return o
}

func (o *Outbox) sendSamples(ctx context.Context, most int) bool {
	batch, correction := o.samples.next(ctx, o.closing, most), o.Correction()
	for i := range batch {
		batch[i].Time = batch[i].Time.Add(correction)
	}
	if len(batch) == 0 || o.publisher.Samples(ctx, batch) != nil {
		return false
	}
	o.samples.end(len(batch))
	if offset, ok := o.publisher.Bus.BrokerOffset(); ok {
		o.clock.observe(offset, o.publisher.Log)
	}
	return true
}

func (o *Outbox) sendEvents(ctx context.Context) bool {
	batch, correction := o.events.next(ctx, o.closing, Batch), o.Correction()
	for i := range batch {
		e := &batch[i]
		e.Time = e.Time.Add(correction)
		if !e.Start.IsZero() {
			e.Start = e.Start.Add(correction)
		}
	}
	if len(batch) == 0 || o.publisher.Events(ctx, batch) != nil {
		return false
	}
	o.events.end(len(batch))
	return true
}

// AddSample queues a sample.
func (o *Outbox) AddSample(s topics.Sample) {
	if added, ended := o.samples.counts(); added-ended >= maxSamples {
		o.samples.end(len(o.samples.take(1)))
		if dropped := o.dropped.Add(1); dropped%maxSamples == 1 {
			o.publisher.Log.Warn("Kafka is not taking samples, so the oldest are being dropped", "dropped_samples", dropped)
		}
	}
	o.samples.add(s)
}

// Add queues an event and returns how many have been queued in all.
func (o *Outbox) Add(e topics.TaskEvent) uint64 { return o.events.add(e) }

// Acked is how many events Kafka has acknowledged.
func (o *Outbox) Acked() uint64 {
	_, acked := o.events.counts()
	return acked
}

// Full reports whether the caller should stop adding events for now.
func (o *Outbox) Full() bool {
	added, acked := o.events.counts()
	return added-acked >= maxEvents
}

// Correction is what is added to every stamp.
func (o *Outbox) Correction() time.Duration { return time.Duration(o.clock.correction.Load()) }

// DroppedSamples counts the samples lost to outages.
func (o *Outbox) DroppedSamples() uint64 { return o.dropped.Load() }

// Close sends what is queued, for at most patience.
func (o *Outbox) Close(patience time.Duration) {
	close(o.closing)
	timer := time.AfterFunc(patience, o.abandon)
	o.senders.Wait()
	timer.Stop()
	o.abandon()
}
