package topics

import (
	"encoding/binary"
	"errors"
	"math"
	"time"
)

var errWire = errors.New("it is cut off or damaged")

// A wire moves values to or from the private binary form. Each method writes
// its argument or fills it in, so one list of fields serves both directions.
// gob took several times as long, and describes its types anew in every message.
type wire struct {
	data    []byte // written so far, or left to read
	reading bool
	err     error

	numbers map[string]uint64 // of the words written, from 1
	words   []string          // the words read
}

func (w *wire) fail() { w.err, w.data = errWire, nil }

func (w *wire) uint(v *uint64) {
	if !w.reading {
		w.data = binary.AppendUvarint(w.data, *v)
	} else if value, n := binary.Uvarint(w.data); n > 0 {
		*v, w.data = value, w.data[n:]
	} else {
		w.fail()
	}
}

func integer[T int | int64](w *wire, v *T) {
	if !w.reading {
		w.data = binary.AppendVarint(w.data, int64(*v))
	} else if value, n := binary.Varint(w.data); n > 0 {
		*v, w.data = T(value), w.data[n:]
	} else {
		w.fail()
	}
}

func (w *wire) bool(v *bool) {
	var n uint64
	if *v {
		n = 1
	}
	if w.uint(&n); w.reading {
		*v = n == 1
	}
}

func (w *wire) float(v *float64) {
	switch {
	case !w.reading:
		w.data = binary.LittleEndian.AppendUint64(w.data, math.Float64bits(*v))
	case len(w.data) >= 8:
		*v, w.data = math.Float64frombits(binary.LittleEndian.Uint64(w.data)), w.data[8:]
	default:
		w.fail()
	}
}

func (w *wire) gauges(all ...*Gauge) {
	for _, g := range all {
		if w.bool(&g.Known); g.Known {
			w.float(&g.Value)
		}
	}
}

// time keeps milliseconds, as the public topics do.
func (w *wire) time(t *time.Time) {
	millis := t.UnixMilli()
	if integer(w, &millis); w.reading {
		*t = time.UnixMilli(millis).UTC()
	}
}

// length moves a count of things, of which each takes at least a byte.
func (w *wire) length(n int) int {
	if integer(w, &n); w.reading && (n < 0 || n > len(w.data)) {
		w.fail()
		return 0
	}
	return n
}

func (w *wire) text(s *string) {
	if n := w.length(len(*s)); w.reading {
		*s, w.data = string(w.data[:n]), w.data[n:]
	} else {
		w.data = append(w.data, *s...)
	}
}

// word moves a text that many records share. It is spelled out only once.
func word[T ~string](w *wire, v *T) {
	s := string(*v)
	number := w.numbers[s]
	switch w.uint(&number); {
	case number == 0 && w.reading:
		w.text(&s)
		*v, w.words = T(s), append(w.words, s)
	case number == 0:
		w.text(&s)
		w.numbers[s] = uint64(len(w.numbers)) + 1
	case !w.reading:
	case number <= uint64(len(w.words)):
		*v = T(w.words[number-1])
	default:
		w.fail()
	}
}

func list[T any](w *wire, items *[]T, each func(*wire, *T)) {
	n := w.length(len(*items))
	if w.reading && n > 0 {
		// Damage must not make it reserve much more than it will fill.
		*items = make([]T, 0, min(n, 1+len(w.data)/16))
	}
	for i := 0; i < n && w.err == nil; i++ {
		if w.reading {
			*items = append(*items, *new(T))
		}
		each(w, &(*items)[i])
	}
}

func writing(room []byte) *wire { return &wire{data: room, numbers: map[string]uint64{}} }

func reading(data []byte) *wire { return &wire{data: data, reading: true} }
