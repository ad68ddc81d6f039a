package bus

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"time"

	"github.com/segmentio/kafka-go/compress"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The layout of a record batch.
const (
	lengthEnd   = 12 // its length counts from here
	magicAt     = 16
	checksumEnd = 21 // and its checksum from here

	brokerStamped = 1 << 3
)

var errDamaged = errors.New("a record batch is damaged")

// room is the memory of one fetch. It is used again, since a large cluster's
// fetches would otherwise be half of all the server's garbage.
type room struct {
	frame, plain bytes.Buffer
	messages     []Received
}

// reset empties it, and lets go of what an unusually large batch has left.
func (r *room) reset() {
	const usualBytes = 4 << 20
	if r.frame.Cap()+r.plain.Cap() > usualBytes {
		*r = room{}
	}
	r.plain.Reset()
	r.messages = r.messages[:0]
}

// unpack reads the records from an offset on, and returns the offset after
// them. The last batch of a fetch may be cut off, and is left for the next.
func (r *room) unpack(batches []byte, offset int64) (next int64, err error) {
	for len(batches) > checksumEnd {
		size := lengthEnd + int64(binary.BigEndian.Uint32(batches[lengthEnd-4:]))
		if size > int64(len(batches)) {
			break
		}
		if offset, err = r.unpackBatch(batches[:size], offset); err != nil {
			return 0, err
		}
		batches = batches[size:]
	}
	return offset, nil
}

func (r *room) unpackBatch(data []byte, offset int64) (next int64, err error) {
	var batch kmsg.RecordBatch
	switch {
	case len(data) > magicAt && data[magicAt] < 2:
		return 0, errors.New("its records are in the format of Kafka 0.10 or older: raise the topic's message.format.version")
	case batch.ReadFrom(data) != nil, crc32.Checksum(data[checksumEnd:], crc32.MakeTable(crc32.Castagnoli)) != uint32(batch.CRC):
		return 0, errDamaged
	}
	next = max(offset, batch.FirstOffset+int64(batch.LastOffsetDelta)+1)
	attributes := protocol.Attributes(batch.Attributes)
	if attributes.Control() {
		return next, nil
	}
	records, err := r.decompress(attributes.Compression(), batch.Records)
	if err != nil {
		return 0, fmt.Errorf("%w: %w", errDamaged, err)
	}
	var record kmsg.Record
	for len(records) > 0 {
		length, n := binary.Varint(records)
		if n <= 0 || length < 0 || length > int64(len(records)-n) || record.UnsafeReadFrom(records[:n+int(length)]) != nil {
			return 0, errDamaged
		}
		records = records[n+int(length):]
		stamp := batch.FirstTimestamp + record.TimestampDelta64
		if attributes&brokerStamped != 0 {
			stamp = batch.MaxTimestamp
		}
		// A batch comes whole, with the records before the one asked for.
		if at := batch.FirstOffset + int64(record.OffsetDelta); at >= offset {
			r.messages = append(r.messages, Received{Key: record.Key, Value: record.Value, Offset: at, Time: time.UnixMilli(stamp), Stamped: attributes&brokerStamped != 0})
		}
	}
	return next, nil
}

func (r *room) decompress(how compress.Compression, packed []byte) ([]byte, error) {
	if how == compress.None {
		return packed, nil
	}
	if how.Codec() == nil {
		return nil, fmt.Errorf("compression %d is not known", how)
	}
	in, from := how.Codec().NewReader(bytes.NewReader(packed)), r.plain.Len()
	defer in.Close()
	_, err := io.Copy(&r.plain, in) // if it grows, earlier records keep the old memory
	return r.plain.Bytes()[from:], err
}
