package topics

import (
	"encoding/base64"
	"fmt"
	"time"
	"unicode/utf8"
)

// A dead letter must fit its topic, whatever it quotes. JSON can spend six bytes on one.
const (
	maxDeadValueBytes  = 32 << 10
	maxDeadReasonRunes = 2000
)

// DeadLetter is a record that was set aside, with where it stood and why.
type DeadLetter struct {
	Time    time.Time
	Cluster Cluster

	Topic     string
	Partition int
	Offset    int64

	Reason string
	Value  []byte
}

// Key keeps the dead letters from one topic in order.
func (d DeadLetter) Key() string { return d.Topic }

type deadLetterDoc struct {
	Time  stamp `json:"@timestamp"`
	Event event `json:"event"`
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
	Laggard struct {
		header
		Record deadRecord `json:"record"`
	} `json:"laggard"`
}

type deadRecord struct {
	Topic     string `json:"topic"`
	Partition int    `json:"partition"`
	Offset    int64  `json:"offset"`
	Bytes     int    `json:"bytes"` // before it was cut
	Truncated bool   `json:"truncated,omitzero"`
	Value     string `json:"value,omitzero"`
	Base64    string `json:"value_base64,omitzero"`
}

// Encode returns the dead letter as JSON. A long value is cut and marked as
// truncated, and one that is not text is given in base64.
func (d DeadLetter) Encode() ([]byte, error) {
	kept := d.Value[:min(len(d.Value), maxDeadValueBytes)]
	record := deadRecord{Topic: d.Topic, Partition: d.Partition, Offset: d.Offset, Bytes: len(d.Value), Truncated: len(kept) < len(d.Value)}
	if utf8.Valid(d.Value) {
		record.Value = string(kept)
	} else {
		record.Base64 = base64.StdEncoding.EncodeToString(kept)
	}

	doc := deadLetterDoc{Time: stamp(d.Time), Event: event{Kind: "pipeline_error", Dataset: "laggard.dead_letter"}}
	doc.Error.Message = fmt.Sprintf("%.*s", maxDeadReasonRunes, d.Reason)
	doc.Laggard.header, doc.Laggard.Record = header{Version, d.Cluster}, record
	return encode(&doc)
}
