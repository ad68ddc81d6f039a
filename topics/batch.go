package topics

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"time"
)

// batchFormat is the first byte of a batch.
const batchFormat = 1

// Mark says how far one input partition has been read.
type Mark struct {
	Topic      string
	Partition  int
	Partitions int // of the topic
	// Through is an arrival time. What reached the partition before it is in
	// this batch or an earlier one.
	Through time.Time
	// Partial says that more from before Through follows.
	Partial bool
}

// Batch is a message on a private topic. One carries many records, already
// checked, which is what lets a single processor keep up with a whole cluster.
type Batch struct {
	Mark Mark
	Load *Load // nil on a quiet partition
}

// Load is what a batch carries.
type Load struct {
	Events   []TaskEvent
	Hardware map[string]Hardware // by host
	Samples  []Sample
	Round    *Round
}

// Round is detection's word to diagnosis.
type Round struct {
	// End is the window that Verdicts are for. It is zero if none closed.
	End      time.Time
	Verdicts []Verdict
	// Beat is the arrival time at which it closed.
	Beat time.Time
	// Judged is an arrival time. No later round is about events that came before it.
	Judged time.Time
}

// batchHeader is written by hand because most batches have nothing else, and
// gob would describe every type in each.
type batchHeader struct {
	Format                uint8
	Partition, Partitions uint16
	ThroughMillis         int64
	Partial               bool
	TopicBytes            uint8
}

// Encode returns the batch in its binary form.
func (b Batch) Encode() ([]byte, error) {
	var out bytes.Buffer
	m := b.Mark
	//nolint:gosec // Kafka's limits on partitions and topic names are lower.
	header := batchHeader{batchFormat, uint16(m.Partition), uint16(m.Partitions), m.Through.UnixMilli(), m.Partial, uint8(len(m.Topic))}
	err := binary.Write(&out, binary.BigEndian, header)
	out.WriteString(m.Topic)
	if b.Load != nil {
		err = errors.Join(err, gob.NewEncoder(&out).Encode(b.Load))
	}
	return out.Bytes(), err
}

// DecodeBatch reads what [Batch.Encode] wrote.
func DecodeBatch(data []byte) (Batch, error) {
	var header batchHeader
	n, err := binary.Decode(data, binary.BigEndian, &header)
	switch {
	case err != nil || len(data) < n+int(header.TopicBytes):
		return Batch{}, errors.New("not a batch: too short")
	case header.Format != batchFormat:
		return Batch{}, fmt.Errorf("not a batch of format %d: it begins with %d", batchFormat, header.Format)
	case header.TopicBytes > 0 && header.Partition >= header.Partitions:
		return Batch{}, fmt.Errorf("not a batch: partition %d of %d", header.Partition, header.Partitions)
	}
	topic, load := data[n:n+int(header.TopicBytes)], data[n+int(header.TopicBytes):]
	b := Batch{Mark: Mark{string(topic), int(header.Partition), int(header.Partitions), time.UnixMilli(header.ThroughMillis).UTC(), header.Partial}}
	if len(load) > 0 {
		if err := gob.NewDecoder(bytes.NewReader(load)).Decode(&b.Load); err != nil {
			return Batch{}, fmt.Errorf("not a batch: %w", err)
		}
	}
	return b, nil
}
