package topics

import (
	"bytes"
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// A quickReader reads a value only as our own encoder writes it: members in
// their order, no spaces, no escapes. That is nearly every record, and takes a
// fraction of the JSON library's time. At anything else it gives up, and leaves
// the record, and the wording of any error, to the library.
type quickReader func(data []byte, into reflect.Value) (rest []byte, ok bool)

var quickReaders sync.Map // by reflect.Type

// quickDecode fills in the zero struct that doc points to, or leaves it zero.
func quickDecode(data []byte, doc any) bool {
	v := reflect.ValueOf(doc).Elem()
	known, ok := quickReaders.Load(v.Type())
	if !ok {
		known, _ = quickReaders.LoadOrStore(v.Type(), quickFor(v.Type()))
	}
	read, _ := known.(quickReader)
	if rest, ok := read(data, v); ok && len(rest) == 0 {
		return true
	}
	v.SetZero()
	return false
}

func quickFor(t reflect.Type) quickReader {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[stamp]():
		return quickStamp
	case t == reflect.TypeFor[gauge]():
		return quickGauge
	case kind == reflect.String:
		return quickString
	case kind == reflect.Bool:
		return quickBool
	case kind == reflect.Int, kind == reflect.Int64:
		return quickInt
	case kind == reflect.Float64:
		return quickFloat
	case kind == reflect.Struct:
		return quickObject(t)
	case kind == reflect.Slice:
		return quickList(quickFor(t.Elem()))
	case kind == reflect.Pointer:
		read := quickFor(t.Elem())
		return func(data []byte, v reflect.Value) ([]byte, bool) {
			v.Set(reflect.New(t.Elem()))
			return read(data, v.Elem())
		}
	}
	return func([]byte, reflect.Value) ([]byte, bool) { return nil, false }
}

func quickObject(t reflect.Type) quickReader {
	type member struct {
		key   []byte
		index []int
		read  quickReader
	}
	var members []member
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			members = append(members, member{[]byte(strconv.Quote(name) + ":"), f.Index, quickFor(f.Type)})
		}
	}
	return func(data []byte, v reflect.Value) (_ []byte, ok bool) {
		before := byte('{')
		for i := range members {
			m := &members[i]
			if len(data) == 0 || data[0] != before {
				break
			}
			if bytes.HasPrefix(data[1:], m.key) {
				if data, ok = m.read(data[1+len(m.key):], v.FieldByIndex(m.index)); !ok {
					return nil, false
				}
				before = ','
			}
		}
		if before == '{' {
			return bytes.CutPrefix(data, []byte("{}"))
		}
		return bytes.CutPrefix(data, []byte("}"))
	}
}

func quickList(read quickReader) quickReader {
	return func(data []byte, v reflect.Value) (_ []byte, ok bool) {
		for n, before := 0, byte('['); len(data) > 0 && data[0] == before; n, before = n+1, ',' {
			if n == v.Cap() {
				v.Grow(4)
			}
			v.SetLen(n + 1)
			if data, ok = read(data[1:], v.Index(n)); !ok {
				return nil, false
			}
		}
		rest, closed := bytes.CutPrefix(data, []byte("]"))
		return rest, ok && closed
	}
}
