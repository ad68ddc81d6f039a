// Package intake is the door between the public topics and the processors. It
// does the costly part, decoding, on as many instances as there are partitions,
// sets aside what cannot be read, and passes the rest on in batches.
package intake

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"laggard/internal/bus"
	"laggard/topics"
)

// Bus is what the intake needs of Kafka.
type Bus interface {
	Consume(ctx context.Context, group string, topics []string, handle bus.Handler) error
	Write(ctx context.Context, topic string, messages ...bus.Message) error
}

type intake struct {
	cluster topics.Cluster
	bus     Bus
	log     *slog.Logger
}

// Run feeds the processors until ctx ends.
func Run(ctx context.Context, cluster topics.Cluster, b Bus, reg prometheus.Registerer, log *slog.Logger) error {
	in := intake{cluster, b, log}
	return b.Consume(ctx, cluster.Name("intake"), []string{cluster.Tasks(), cluster.Samples()}, in.handle)
}

// handle passes a fetch on. Its mark goes last, and so vouches for all before it.
func (in intake) handle(ctx context.Context, f bus.Fetch) error {
	mark := topics.Mark{Topic: f.Topic, Partition: f.Partition, Partitions: f.Partitions, Through: f.Through}
	if f.Topic == in.cluster.Tasks() {
		events, err := decode(ctx, in, f, topics.DecodeTaskEvent, func(e *topics.TaskEvent) time.Time { return e.Time })
		if err != nil {
			return err
		}
		return send(ctx, in, in.cluster.Detection(), mark, events, func(part []topics.TaskEvent) *topics.Load {
			return &topics.Load{Events: part}
		})
	}

	samples, err := decode(ctx, in, f, topics.DecodeSample, func(s *topics.Sample) time.Time { return s.Time })
	if err != nil {
		return err
	}
	// Diagnosis gets the samples before detection hears that they were read, so
	// no verdict can overtake the samples that arrived before it was due.
	if len(samples) > 0 {
		if err := send(ctx, in, in.cluster.Diagnosis(), mark, samples, func(part []topics.Sample) *topics.Load {
			return &topics.Load{Samples: part}
		}); err != nil {
			return err
		}
	}
	return send(ctx, in, in.cluster.Detection(), mark, samples, func(part []topics.Sample) *topics.Load {
		hardware := map[string]topics.Hardware{}
		for i := range part {
			if part[i].Hardware != (topics.Hardware{}) {
				hardware[part[i].Host] = part[i].Hardware
			}
		}
		return &topics.Load{Hardware: hardware}
	})
}

// decode returns the fetch's sound records, and writes the others to the dead letters.
func decode[R any](ctx context.Context, in intake, f bus.Fetch, parse func([]byte) (R, error), stamp func(*R) time.Time) ([]R, error) {
	records := make([]R, 0, len(f.Messages))
	var letters []bus.Message
	var first error
	now := time.Now()
	for _, m := range f.Messages {
		record, err := parse(m.Value)
		if records = append(records, record); err == nil {
			err = topics.CheckStamp(stamp(&records[len(records)-1]), m.Time, now)
		}
		if err == nil {
			continue
		}
		if records = records[:len(records)-1]; first == nil {
			first = err
		}
		letter := topics.DeadLetter{Time: now, Cluster: in.cluster, Topic: f.Topic, Partition: f.Partition, Offset: m.Offset, Reason: err.Error(), Value: m.Value}
		value, err := letter.Encode()
		if err != nil {
			return nil, err
		}
		letters = append(letters, bus.Message{Key: []byte(letter.Key()), Value: value})
	}
	if len(letters) == 0 {
		return records, nil
	}
	in.log.Warn("set records aside", "from", f.Topic, "to", in.cluster.DeadLetters(), "count", len(letters), "first_reason", first)
	return records, in.bus.Write(ctx, in.cluster.DeadLetters(), letters...)
}

// send writes records as one batch, or as several if they are too many for one.
// Without records it writes the bare mark.
func send[R any](ctx context.Context, in intake, topic string, mark topics.Mark, records []R, load func([]R) *topics.Load) error {
	batch := topics.Batch{Mark: mark}
	if len(records) > 0 {
		batch.Load = load(records)
	}
	value, err := batch.Encode()
	if err != nil {
		return err
	}
	if len(value) < topics.MaxBatchBytes/2 || len(records) == 1 {
		return in.bus.Write(ctx, topic, bus.Message{Key: []byte(in.cluster), Value: value})
	}
	half, first := len(records)/2, mark
	first.Partial = true
	if err := send(ctx, in, topic, first, records[:half], load); err != nil {
		return err
	}
	return send(ctx, in, topic, mark, records[half:], load)
}
