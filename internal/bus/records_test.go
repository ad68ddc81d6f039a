package bus

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/segmentio/kafka-go/compress"
	"github.com/segmentio/kafka-go/compress/snappy"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// batchOf returns three records from an offset, as a broker sends them.
func batchOf(t *testing.T, first int64, version int8, how compress.Compression) []byte {
	t.Helper()
	var records []protocol.Record
	for i := range int64(3) {
		records = append(records, protocol.Record{
			Offset: i, Time: time.UnixMilli(1000 * (first + i + 1)), Value: protocol.NewBytes(fmt.Append(nil, "value ", first+i)),
		})
	}
	var wire bytes.Buffer
	_, err := (&protocol.RecordSet{Version: version, Attributes: protocol.Attributes(how), Records: protocol.NewRecordReader(records...)}).WriteTo(&wire)
	require.NoError(t, err)
	batch := wire.Bytes()[4:]
	binary.BigEndian.PutUint64(batch, uint64(first))
	return batch
}

func TestRecordsAreReadFromTheOffsetUpToABatchThatIsCutOff(t *testing.T) {
	for _, how := range []compress.Compression{compress.None, compress.Gzip, compress.Snappy, compress.Lz4, compress.Zstd} {
		last := batchOf(t, 6, 2, how)
		for cut := range last {
			var r room
			next, err := r.unpack(slices.Concat(batchOf(t, 0, 2, how), batchOf(t, 3, 2, how), last[:cut]), 2)
			require.NoError(t, err)
			require.EqualValues(t, 6, next)
			var got []string
			for _, m := range r.messages {
				got = append(got, fmt.Sprint(m.Offset, " ", m.Time.Unix(), " ", string(m.Value)))
			}
			require.Equal(t, []string{"2 3 value 2", "3 4 value 3", "4 5 value 4", "5 6 value 5"}, got, how)
		}
	}
}

func TestAFullRoomLeavesTheRestForTheNextFetch(t *testing.T) {
	var r room
	r.plain.Write(make([]byte, roomBytes))
	next, err := r.unpack(slices.Concat(batchOf(t, 0, 2, compress.Snappy), batchOf(t, 3, 2, compress.Snappy)), 0)
	require.NoError(t, err)
	assert.EqualValues(t, 3, next)
	assert.Len(t, r.messages, 3)
}

func TestTheJavaProducersSnappyIsRead(t *testing.T) {
	var framed bytes.Buffer
	w := (&snappy.Codec{Framing: snappy.Framed}).NewWriter(&framed)
	_, err := io.WriteString(w, "records")
	require.NoError(t, err)
	require.NoError(t, w.Close())
	plain, err := new(room).decompress(compress.Snappy, framed.Bytes())
	require.NoError(t, err)
	assert.Equal(t, "records", string(plain))
}

func TestABatchThatCannotBeReadIsNeverPassedOver(t *testing.T) {
	damaged := batchOf(t, 0, 2, compress.None)
	damaged[len(damaged)-2]++
	_, err := new(room).unpack(damaged, 0)
	require.ErrorIs(t, err, errDamaged)
	_, err = new(room).unpack(batchOf(t, 0, 1, compress.None), 0)
	require.ErrorContains(t, err, "message.format.version")
}
