package relay

import (
	"bytes"
	"encoding/gob"
	"errors"
	"slices"
	"time"
)

const (
	linesInput = iota
	metricsInput
)

const (
	// With one more line of the longest kind, a batch still fits a 1 MiB message.
	batchBytes    = 512 << 10
	readingBytes  = 256
	maxPartitions = 1 << 16
)

// A batch is what one fetch from one input partition held.
type batch struct {
	progress
	records
}

type progress struct {
	Input, Partition, Partitions int
	// Through is when its records had reached Kafka. Unless More of the fetch
	// follows, all of the partition's earlier records have been passed on.
	Through time.Time
	More    bool
}

type records struct {
	Lines    []line
	Readings []reading
}

func (l line) size() int { return len(l.File) + len(l.Text) + 64 }

func (r reading) size() int { return len(r.Host) + len(r.device()) + readingBytes }

func (b batch) size() (n int) {
	for _, l := range b.Lines {
		n += l.size()
	}
	for _, r := range b.Readings {
		n += r.size()
	}
	return n
}

// split cuts b into batches that each fit a message.
func (b batch) split() (parts []batch) {
	for b.More = true; b.More; {
		part := b
		part.Lines, b.Lines = cut(b.Lines)
		part.Readings, b.Readings = cut(b.Readings)
		b.More = len(b.Lines)+len(b.Readings) > 0
		part.More = b.More
		parts = append(parts, part)
	}
	return parts
}

func cut[R interface{ size() int }](all []R) (head, rest []R) {
	n := 0
	for size := 0; n < len(all) && size < batchBytes; n++ {
		size += all[n].size()
	}
	return all[:n], all[n:]
}

func (b batch) encode() ([]byte, error) {
	var buffer bytes.Buffer
	encoder := gob.NewEncoder(&buffer)
	err := encoder.Encode(b.progress)
	// Most batches are empty, and gob would spend kilobytes on describing their records.
	if err == nil && b.size() > 0 {
		err = encoder.Encode(b.records)
	}
	return buffer.Bytes(), err
}

func decodeBatch(value []byte) (b batch, err error) {
	rest := bytes.NewReader(value)
	decoder := gob.NewDecoder(rest)
	if err = decoder.Decode(&b.progress); err == nil && rest.Len() > 0 {
		err = decoder.Decode(&b.records)
	}
	if err != nil {
		return b, err
	}
	if b.Input != linesInput && b.Input != metricsInput || b.Partition < 0 || b.Partition >= b.Partitions || b.Partitions > maxPartitions ||
		slices.ContainsFunc(b.Lines, func(l line) bool { return l.StampSize < 0 || l.StampSize > len(l.Text) }) {
		return b, errors.New("a field is out of range")
	}
	return b, nil
}
