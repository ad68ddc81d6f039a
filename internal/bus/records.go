package bus

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"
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

	framedSnappy = "\x82SNAPPY\x00" // how Java's producer begins its records
)

var errDamaged = errors.New("a record batch is damaged")

// roomBytes is how much is decompressed of one fetch, but for the batch that passes it.
// Task events grow tenfold, and a server in a backlog has dozens of fetches in hand.
const roomBytes = 512 << 10

// room holds the records of one fetch. All readers use it in turn, since a large
// cluster's fetches would otherwise be half of all the server's garbage.
type room struct {
	plain    bytes.Buffer
	messages []Received
}

var rooms = sync.Pool{New: func() any { return new(room) }}

// leave gives it to another reader, unless an unusually large batch has swollen it.
func (r *room) leave() {
	if r.plain.Cap() <= 4*roomBytes {
		r.plain.Reset()
		clear(r.messages)
		r.messages = r.messages[:0]
		rooms.Put(r)
	}
}

// unpack reads the records from an offset on, and returns the offset after
// them. A batch that is cut off, or finds the room full, is left for the next fetch.
func (r *room) unpack(batches []byte, offset int64) (next int64, err error) {
	for len(batches) > checksumEnd && (r.plain.Len() < roomBytes || len(r.messages) == 0) {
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
	if how == compress.None || len(packed) == 0 {
		return packed, nil
	}
	if how.Codec() == nil {
		return nil, fmt.Errorf("compression %d is not known", how)
	}
	if how == compress.Snappy && !bytes.HasPrefix(packed, []byte(framedSnappy)) {
		return r.decodeSnappy(packed)
	}
	in, from := how.Codec().NewReader(bytes.NewReader(packed)), r.plain.Len()
	defer in.Close()
	_, err := io.Copy(&r.plain, in) // if it grows, earlier records keep the old memory
	return r.plain.Bytes()[from:], err
}

// decodeSnappy spares the shippers' batches, most of a single sample, the copies that a stream makes.
func (r *room) decodeSnappy(packed []byte) ([]byte, error) {
	size, err := s2.DecodedLen(packed)
	if err != nil {
		return nil, err
	}
	r.plain.Grow(size)
	plain, err := s2.Decode(r.plain.AvailableBuffer(), packed)
	r.plain.Write(plain)
	return plain, err
}
