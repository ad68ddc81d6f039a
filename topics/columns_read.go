package topics

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"time"
)

var errDamaged = errors.New("it is cut off or damaged")

// open points the field at a column, which may be nil, and reports whether that is sound.
func (f *field) open(c *column) bool {
	f.column, f.absent = column{}, c == nil
	if c != nil {
		f.column = *c
	}
	noWord := func(n int64) bool { return n < 0 || n > int64(len(f.column.Words)) }
	if f.form == formText && slices.ContainsFunc(f.column.Values, noWord) {
		return false
	}
	for _, part := range f.parts {
		if !part.open(f.column.Parts[part.tag]) {
			return false
		}
	}
	return true
}

// read fills in v, which is zero.
func (f *field) read(v reflect.Value) {
	switch {
	case f.absent:
	case f.form == formStruct:
		for _, part := range f.parts {
			part.read(v.Field(part.index))
		}
	case f.form == formArray:
		for _, part := range f.parts {
			part.read(v.Index(part.index))
		}
	case f.form == formList:
		f.readList(v)
	default:
		if n := f.next(); n != 0 {
			f.set(v, n)
		}
	}
}

// Each item has a value of its own, so damage cannot ask for more items than there are bytes.
func (f *field) readList(v reflect.Value) {
	length := 0
	for f.next() != 0 {
		length++
	}
	v.Grow(length)
	v.SetLen(length)
	for i := range length {
		f.parts[0].read(v.Index(i))
	}
}

func (f *field) set(v reflect.Value, n int64) {
	switch f.form {
	case formInt:
		v.SetInt(n)
	case formUint:
		v.SetUint(uint64(n))
	case formBool:
		v.SetBool(true)
	case formFloat:
		v.SetFloat(math.Float64frombits(uint64(n)))
	case formGauge:
		*at[Gauge](v) = Known(math.Float64frombits(uint64(^n)))
	case formTime:
		*at[time.Time](v) = time.UnixMilli(n + zeroMillis).UTC()
	case formText:
		v.SetString(f.column.Words[n-1])
	case formPointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.parts[0].read(v.Elem())
	case formList, formStruct, formArray: // read takes these apart
	}
}

func (f *field) next() (n int64) {
	if values := f.column.Values; len(values) > 0 {
		n, f.column.Values = values[0], values[1:]
	}
	return n
}
