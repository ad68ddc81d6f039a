package topics

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"time"
)

// batchFormat is the first byte of a batch.
const batchFormat = 1

// The usual sizes of records in a batch.
const eventBytes, descriptionBytes, sampleBytes = 128, 48, 400

// maxPartitions is far above what Kafka can serve of one topic.
const maxPartitions = 1 << 16

// Tick is the step in which detection counts arrival time.
const Tick = 250 * time.Millisecond

// Mark says how far one input partition has been read.
type Mark struct {
	Topic      string
	Partition  int
	Partitions int // of the topic
	// Through is an arrival time. What reached the partition before it is in
	// this batch or an earlier one.
	Through time.Time
	// Arrived is the start of the [Tick] in which a load for detection reached Kafka.
	Arrived time.Time
	// Waiting says that the reader is held back, and asks for the pace.
	Waiting bool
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
	Hardware []Description
	Samples  []Sample
	Round    *Round
}

// Description is what a sample says of its host's hardware.
type Description struct {
	Host     string
	Hardware Hardware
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

// batch moves all but the round.
func (w *wire) batch(b *Batch) {
	m := &b.Mark
	w.text(&m.Topic)
	integer(w, &m.Partition)
	integer(w, &m.Partitions)
	w.time(&m.Through)
	w.time(&m.Arrived)
	w.bool(&m.Waiting)
	loaded := b.Load != nil
	if w.bool(&loaded); !loaded {
		return
	}
	if w.reading {
		b.Load = &Load{}
	}
	list(w, &b.Load.Events, (*wire).event)
	list(w, &b.Load.Hardware, (*wire).description)
	list(w, &b.Load.Samples, (*wire).sample)
}

// Encode returns the batch in its binary form.
func (b Batch) Encode() ([]byte, error) {
	room := 128
	if l := b.Load; l != nil {
		room += eventBytes*len(l.Events) + descriptionBytes*len(l.Hardware) + sampleBytes*len(l.Samples)
	}
	w := writing(make([]byte, 0, room))
	w.data = append(w.data, batchFormat)
	w.batch(&b)
	if b.Load == nil || b.Load.Round == nil {
		return w.data, nil
	}
	// Rounds are few, so gob is quick enough.
	out := bytes.NewBuffer(w.data)
	err := gob.NewEncoder(out).Encode(b.Load.Round)
	return out.Bytes(), err
}

// DecodeBatch reads what [Batch.Encode] wrote.
func DecodeBatch(data []byte) (Batch, error) {
	if len(data) == 0 || data[0] != batchFormat {
		return Batch{}, fmt.Errorf("not a batch of format %d: it begins with %.8q", batchFormat, data)
	}
	var b Batch
	w := reading(data[1:])
	w.batch(&b)
	switch m := b.Mark; {
	case w.err != nil:
	case m.Topic != "" && (m.Partition < 0 || m.Partition >= m.Partitions || m.Partitions > maxPartitions):
		w.err = fmt.Errorf("partition %d of %d", m.Partition, m.Partitions)
	case len(w.data) > 0 && b.Load == nil:
		w.fail()
	case len(w.data) > 0:
		w.err = gob.NewDecoder(bytes.NewReader(w.data)).Decode(&b.Load.Round)
	}
	if w.err != nil {
		return Batch{}, fmt.Errorf("not a batch: %w", w.err)
	}
	return b, nil
}
