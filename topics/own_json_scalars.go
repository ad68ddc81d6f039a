package topics

import (
	"bytes"
	"reflect"
	"strconv"
)

// textReader keeps the last text, which most fields repeat from one record to the next.
func textReader() reader {
	var last string
	return func(data []byte, v reflect.Value) ([]byte, bool) {
		if end := 1 + len(last); end < len(data) && data[0] == '"' && data[end] == '"' && string(data[1:end]) == last {
			v.SetString(last)
			return data[end+1:], true
		}
		text, rest, ok := cutString(data)
		last = string(text)
		v.SetString(last)
		return rest, ok
	}
}

func readStamp(data []byte, v reflect.Value) ([]byte, bool) {
	text, rest, ok := cutString(data)
	s, _ := reflect.TypeAssert[*stamp](v.Addr())
	return rest, ok && s.UnmarshalText(text) == nil
}

func readBool(data []byte, v reflect.Value) ([]byte, bool) {
	if rest, ok := bytes.CutPrefix(data, []byte("true")); ok {
		v.SetBool(true)
		return rest, true
	}
	return bytes.CutPrefix(data, []byte("false"))
}

func readInt(data []byte, v reflect.Value) ([]byte, bool) {
	end := wholeEnd(data, 0)
	n, err := strconv.ParseInt(string(data[:end]), 10, v.Type().Bits())
	v.SetInt(n)
	return data[end:], err == nil
}

func readFloat(data []byte, v reflect.Value) ([]byte, bool) {
	f, rest, ok := cutFloat(data)
	v.SetFloat(f)
	return rest, ok
}

func readGauge(data []byte, v reflect.Value) ([]byte, bool) {
	f, rest, ok := cutFloat(data)
	g, _ := reflect.TypeAssert[*gauge](v.Addr())
	*g = gauge(Known(f))
	return rest, ok && !g.IsZero()
}

// cutString takes a string of printable ASCII with no escape in it.
func cutString(data []byte) (text, rest []byte, ok bool) {
	if len(data) == 0 || data[0] != '"' {
		return nil, nil, false
	}
	for i, c := range data[1:] {
		if c == '"' {
			return data[1 : i+1], data[i+2:], true
		}
		if c-' ' > '~'-' ' || c == '\\' {
			break
		}
	}
	return nil, nil, false
}

// cutFloat takes a number, up to any exponent.
func cutFloat(data []byte) (f float64, rest []byte, ok bool) {
	sign := len(data) - len(bytes.TrimPrefix(data, []byte("-")))
	end := wholeEnd(data, sign)
	if end > sign && end < len(data) && data[end] == '.' {
		end = digitsEnd(data, end+1)
	}
	f, err := strconv.ParseFloat(string(data[:end]), 64)
	return f, data[end:], err == nil && data[end-1] != '.'
}

// wholeEnd stops after a leading zero, which JSON lets no digit follow.
func wholeEnd(data []byte, i int) int {
	if i < len(data) && data[i] == '0' {
		return i + 1
	}
	return digitsEnd(data, i)
}

func digitsEnd(data []byte, i int) int {
	for i < len(data) && data[i]-'0' <= 9 {
		i++
	}
	return i
}
