package topics

import (
	"bytes"
	"reflect"
	"strings"
)

// A reader takes a value only as Laggard writes it: members in their order, with no
// space, escape or exponent. Nearly every record is so, and is read several times
// faster than by the JSON library, which gets all others and words every error.
//
// It fills in v, which is zero. It is not safe for concurrent use.
type reader func(data []byte, v reflect.Value) (rest []byte, ok bool)

// readerOf goes by the same tags as the library.
func readerOf(t reflect.Type) reader {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[stamp]():
		return readStamp
	case t == reflect.TypeFor[gauge]():
		return readGauge
	case zero.CanInt():
		return readInt
	case zero.CanFloat():
		return readFloat
	case t.Kind() == reflect.Bool:
		return readBool
	case t.Kind() == reflect.String:
		return textReader()
	case t.Kind() == reflect.Pointer:
		return pointerReader(t)
	case t.Kind() == reflect.Slice:
		return listReader(t)
	default:
		return objectReader(t)
	}
}

func objectReader(t reflect.Type) reader {
	type member struct {
		key   string
		index []int
		read  reader
	}
	var members []member
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			members = append(members, member{`"` + name + `":`, f.Index, readerOf(f.Type)})
		}
	}
	return func(data []byte, v reflect.Value) (_ []byte, ok bool) {
		lead := byte('{')
		for i := 0; i < len(members) && len(data) > 0 && data[0] == lead; i++ {
			m := &members[i]
			if end := 1 + len(m.key); end < len(data) && string(data[1:end]) == m.key {
				if data, ok = m.read(data[end:], v.FieldByIndex(m.index)); !ok {
					return nil, false
				}
				lead = ','
			}
		}
		rest, closed := bytes.CutPrefix(data, []byte("}"))
		return rest, ok && closed
	}
}

// listReader lends its list until its next call.
func listReader(t reflect.Type) reader {
	list, read := reflect.New(t).Elem(), readerOf(t.Elem())
	return func(data []byte, v reflect.Value) (_ []byte, ok bool) {
		list.Clear()
		list.SetLen(0)
		for n, lead := 0, byte('['); len(data) > 0 && data[0] == lead; n, lead = n+1, ',' {
			list.Grow(1)
			list.SetLen(n + 1)
			if data, ok = read(data[1:], list.Index(n)); !ok {
				return nil, false
			}
		}
		v.Set(list)
		rest, closed := bytes.CutPrefix(data, []byte("]"))
		return rest, ok && closed
	}
}

func pointerReader(t reflect.Type) reader {
	read := readerOf(t.Elem())
	return func(data []byte, v reflect.Value) ([]byte, bool) {
		v.Set(reflect.New(t.Elem()))
		return read(data, v.Elem())
	}
}
