package bus

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/IBM/sarama"
	"github.com/segmentio/kafka-go"
)

const (
	// pollEvery paces a reader that has caught up, so that records come in batches.
	pollEvery = 200 * time.Millisecond
	// fetchBytes counts compressed bytes. A larger batch still comes, alone.
	fetchBytes = 256 << 10
)

// reader follows one partition. It fetches through sarama, because kafka-go
// gives a record its producer's time even where the broker has stamped it, and
// one node with a wrong clock would then misstate how far everyone has been read.
type reader struct {
	bus        *Bus
	topic      string
	partition  int
	partitions int

	offset  int64 // of the next record to hand over, or kafka.FirstOffset
	through time.Time
	leader  *sarama.Broker // nil when not connected
}

func (r *reader) run(ctx context.Context, handle Handler, handled *offsets) error {
	defer r.disconnect()
	where := fmt.Sprintf("partition %d of %s", r.partition, r.topic)
	for ctx.Err() == nil {
		var (
			sent  time.Time
			block *sarama.FetchResponseBlock
		)
		err := Retry(ctx, r.bus.log, "read "+where, func() (err error) {
			sent = time.Now()
			if block, err = r.fetch(ctx); err != nil {
				r.disconnect()
				r.bus.clientFor(r.topic).reset()
			}
			return err
		})
		if err != nil {
			return err
		}
		from := r.offset
		fetch := r.advance(block, sent)
		if err := Retry(ctx, r.bus.log, "handle "+where, func() error { return handle(ctx, fetch) }); err != nil {
			return err
		}
		handled.set(r.topic, r.partition, r.offset)
		if r.offset >= block.HighWaterMarkOffset || r.offset == from {
			sleep(ctx, pollEvery-time.Since(sent))
		}
	}
	return nil
}

func (r *reader) fetch(ctx context.Context) (*sarama.FetchResponseBlock, error) {
	if r.offset == kafka.FirstOffset {
		oldest, err := r.bus.clientFor(r.topic).bounds(ctx, r.topic, r.partition)
		if err != nil {
			return nil, err
		}
		r.offset = oldest[0].FirstOffset
	}
	if r.leader == nil {
		if err := r.connect(ctx); err != nil {
			return nil, err
		}
	}
	const noSession, anyLeaderEpoch = -1, -1
	request := &sarama.FetchRequest{Version: 11, MaxBytes: fetchBytes, SessionEpoch: noSession}
	request.AddBlock(r.topic, int32(r.partition), r.offset, fetchBytes, anyLeaderEpoch)
	response, err := r.leader.Fetch(request)
	if err != nil {
		return nil, err
	}
	switch block := response.GetBlock(r.topic, int32(r.partition)); {
	case block == nil:
		return nil, sarama.ErrIncompleteResponse
	case errors.Is(block.Err, sarama.ErrOffsetOutOfRange):
		lost := r.offset
		r.offset = kafka.FirstOffset
		return nil, fmt.Errorf("offset %d has expired or the topic was made anew: going on from the oldest record", lost)
	case !errors.Is(block.Err, sarama.ErrNoError):
		return nil, block.Err
	default:
		return block, nil
	}
}

// advance moves past the block, and returns what is new in it.
func (r *reader) advance(block *sarama.FetchResponseBlock, sent time.Time) Fetch {
	fetch := Fetch{Topic: r.topic, Partition: r.partition, Partitions: r.partitions}
	for _, set := range block.RecordsSet {
		batch := set.RecordBatch
		if batch == nil || batch.PartialTrailingRecord {
			break
		}
		for _, record := range batch.Records {
			m := Received{Key: record.Key, Value: record.Value, Offset: batch.FirstOffset + record.OffsetDelta, Time: batch.MaxTimestamp}
			if !batch.LogAppendTime {
				m.Time = batch.FirstTimestamp.Add(record.TimestampDelta)
			}
			// A batch comes whole, with the records before the one asked for.
			if m.Offset >= r.offset && !batch.Control {
				fetch.Messages = append(fetch.Messages, m)
			}
		}
		r.offset = max(r.offset, batch.LastOffset()+1)
	}

	through := sent
	if r.offset < block.HighWaterMarkOffset {
		through = r.through
		if n := len(fetch.Messages); n > 0 {
			through = fetch.Messages[n-1].Time
		}
	}
	if through.After(sent) {
		through = sent
	}
	if through.After(r.through) {
		r.through = through
	}
	fetch.Through = r.through
	return fetch
}

func (r *reader) connect(ctx context.Context) error {
	partitions, err := r.bus.clientFor(r.topic).partitions(ctx, r.topic)
	if err != nil {
		return err
	}
	if r.partition >= len(partitions) || partitions[r.partition].Leader.Host == "" {
		return kafka.LeaderNotAvailable
	}
	cfg := r.bus.Sarama()
	cfg.Net.ReadTimeout = requestTimeout
	cfg.Net.Proxy.Dialer = r.bus.dialer(ctx)
	leader := partitions[r.partition].Leader
	r.leader = sarama.NewBroker(net.JoinHostPort(leader.Host, strconv.Itoa(leader.Port)))
	return r.leader.Open(cfg)
}

func (r *reader) disconnect() {
	if r.leader != nil {
		_ = r.leader.Close() // it only says that the connection was already gone
		r.leader = nil
	}
}
