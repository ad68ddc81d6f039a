package stored

import (
	"bufio"
	"cmp"
	"io"
	"reflect"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// Part writes a field that is read back as a []byte, such as another package's state.
type Part func(io.Writer) error

// Write is [Marshal] for a large state. It encodes one entry of a map or a list at a
// time, where the whole would take more memory than the state itself.
func Write(w io.Writer, v any) error {
	if err := CheckTags(reflect.TypeOf(v)); err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(w, 32<<10)
	return cmp.Or(stream{encoder.NewEncoder(buffered)}.value(reflect.ValueOf(v)), buffered.Flush())
}

// stream writes items of indefinite length, which are read like any others.
type stream struct{ *cbor.Encoder }

func (s stream) value(v reflect.Value) error {
	switch {
	case v.IsZero() || v.Type() == reflect.TypeFor[time.Time]():
	case v.Type() == reflect.TypeFor[Part]():
		part, _ := reflect.TypeAssert[Part](v)
		return cmp.Or(s.StartIndefiniteByteString(), part(s), s.EndIndefinite())
	case v.Kind() == reflect.Pointer:
		return s.value(v.Elem())
	case v.Kind() == reflect.Struct:
		return cmp.Or(s.StartIndefiniteMap(), s.fields(v), s.EndIndefinite())
	case v.Kind() == reflect.Map:
		return cmp.Or(s.StartIndefiniteMap(), s.entries(v), s.EndIndefinite())
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct:
		return cmp.Or(s.StartIndefiniteArray(), s.items(v), s.EndIndefinite())
	}
	return s.Encode(v.Interface())
}

func (s stream) fields(v reflect.Value) error {
	for field, value := range v.Fields() {
		if tag := Tag(field); tag > 0 && field.IsExported() {
			if err := cmp.Or(s.Encode(tag), s.value(value)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s stream) entries(v reflect.Value) error {
	for key, value := range v.Seq2() {
		if err := cmp.Or(s.Encode(key.Interface()), s.Encode(value.Interface())); err != nil {
			return err
		}
	}
	return nil
}

func (s stream) items(v reflect.Value) error {
	for _, item := range v.Seq2() {
		if err := s.Encode(item.Addr().Interface()); err != nil {
			return err
		}
	}
	return nil
}

// Write adds to the [Part] that is being written.
func (s stream) Write(chunk []byte) (int, error) {
	if len(chunk) == 0 { // nil would be written as null
		return 0, nil
	}
	return len(chunk), s.Encode(chunk)
}
