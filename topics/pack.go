package topics

import (
	"bytes"
	"slices"

	"github.com/klauspost/compress/s2"
)

// packMark begins packed records. Those of format 1 have no mark, and begin with
// their length, which is never zero.
var packMark = []byte{0, batchFormat}

var (
	eventColumns  columns[[]TaskEvent]
	sampleColumns columns[[]Sample]
)

// PackEvents returns events in the private binary form, compressed.
func PackEvents(events []TaskEvent) []byte { return pack(&eventColumns, events) }

// UnpackEvents reads what [PackEvents] wrote, in this release or an earlier one.
func UnpackEvents(data []byte) ([]TaskEvent, error) {
	return unpack(&eventColumns, data, (*format1).event)
}

// PackSamples returns samples in the private binary form, compressed.
func PackSamples(samples []Sample) []byte { return pack(&sampleColumns, samples) }

// UnpackSamples reads what [PackSamples] wrote, in this release or an earlier one.
func UnpackSamples(data []byte) ([]Sample, error) {
	return unpack(&sampleColumns, data, (*format1).sample)
}

func pack[R any](c *columns[[]R], records []R) []byte {
	return slices.Concat(packMark, s2.Encode(nil, c.encode(&records)))
}

func unpack[R any](c *columns[[]R], data []byte, old func(*format1) R) (records []R, err error) {
	data, marked := bytes.CutPrefix(data, packMark)
	plain, err := s2.Decode(nil, data)
	if err != nil {
		return nil, err
	}
	if !marked {
		r := &format1{data: plain}
		records = list(r, old)
		return records, r.err
	}
	err = c.decode(plain, &records)
	return records, err
}
