package main

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"golang.org/x/sync/errgroup"

	"laggard/internal/bus"
	"laggard/shippers/publish"
)

// tape is a feed's output, ready for the wire. Simulating and encoding a large
// cluster takes a core, which must not be taken from the server while it is measured.
type tape struct {
	steps []step

	mu      sync.Mutex
	pending []batch
}

// step is what is published at one look.
type step struct {
	batches         []batch
	events, samples int
}

type batch struct {
	topic     string
	partition int
	records   []byte
}

// record runs a feed for so long.
func record(ctx context.Context, f *feed, length time.Duration) ([]step, error) {
	t := &tape{}
	f.out.Bus = t
	for range length / lookEvery {
		events, samples := f.events, f.samples
		if err := f.rush(ctx, f.now.Add(lookEvery), lookEvery); err != nil {
			return nil, err
		}
		t.steps, t.pending = append(t.steps, step{t.pending, f.events - events, f.samples - samples}), nil
	}
	return t.steps, nil
}

func (*tape) BrokerOffset() (time.Duration, bool) { return 0, false }

func (t *tape) Write(_ context.Context, topic string, messages ...bus.Message) error {
	for partition, share := range bus.Spread(messages, bus.DefaultConfig().Partitions) {
		for part := range slices.Chunk(share, publish.Batch) {
			records := make([]kafka.Record, len(part))
			for i, m := range part {
				records[i] = kafka.Record{Key: kafka.NewBytes(m.Key), Value: kafka.NewBytes(m.Value)}
			}
			var wire bytes.Buffer
			set := protocol.RecordSet{Version: 2, Attributes: protocol.Snappy, Records: kafka.NewRecordReader(records...)}
			if _, err := set.WriteTo(&wire); err != nil {
				return err
			}
			t.mu.Lock()
			t.pending = append(t.pending, batch{topic, partition, bytes.Clone(wire.Bytes())})
			t.mu.Unlock()
		}
	}
	return nil
}

// publish writes a step, each partition's batches in their order.
func (s step) publish(ctx context.Context, client *kafka.Client) error {
	type place struct {
		topic     string
		partition int
	}
	shares := map[place][]batch{}
	for _, b := range s.batches {
		at := place{b.topic, b.partition}
		shares[at] = append(shares[at], b)
	}
	var writes errgroup.Group
	for _, share := range shares {
		writes.Go(func() error {
			for _, b := range share {
				response, err := client.RawProduce(ctx, &kafka.RawProduceRequest{
					Topic: b.topic, Partition: b.partition, RequiredAcks: kafka.RequireAll,
					RawRecords: protocol.RawRecordSet{Reader: bytes.NewReader(b.records)},
				})
				if err != nil {
					return err
				}
				if response.Error != nil {
					return response.Error
				}
			}
			return nil
		})
	}
	return writes.Wait()
}
