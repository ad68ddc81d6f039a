package topics

import (
	"bytes"
	"reflect"
	"strconv"
)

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

// cutNumber takes a number that is not negative. It is empty where there is none.
func cutNumber(data []byte) (text, rest []byte) {
	digits := func(i int) int {
		for i < len(data) && data[i]-'0' <= 9 {
			i++
		}
		return i
	}
	end := digits(0)
	if end == 0 || end > 1 && data[0] == '0' {
		return nil, nil
	}
	if end < len(data) && data[end] == '.' && digits(end+1) > end+1 {
		end = digits(end + 1)
	}
	if bytes.HasPrefix(data[end:], []byte("e-")) {
		end = digits(end + 2)
	}
	return data[:end], data[end:]
}

func quickString(data []byte, v reflect.Value) ([]byte, bool) {
	text, rest, ok := cutString(data)
	for _, word := range [...]string{"event", "laggard.task", string(Progress), "map"} {
		if string(text) == word { // most records have these, and need no copy of their own
			v.SetString(word)
			return rest, ok
		}
	}
	v.SetString(string(text))
	return rest, ok
}

func quickStamp(data []byte, v reflect.Value) ([]byte, bool) {
	text, rest, ok := cutString(data)
	s, _ := reflect.TypeAssert[*stamp](v.Addr())
	return rest, ok && s.UnmarshalText(text) == nil
}

func quickGauge(data []byte, v reflect.Value) ([]byte, bool) {
	text, rest := cutNumber(data)
	g, _ := reflect.TypeAssert[*gauge](v.Addr())
	return rest, g.UnmarshalJSON(text) == nil
}

func quickBool(data []byte, v reflect.Value) ([]byte, bool) {
	if rest, ok := bytes.CutPrefix(data, []byte("true")); ok {
		v.SetBool(true)
		return rest, true
	}
	return bytes.CutPrefix(data, []byte("false"))
}

func quickInt(data []byte, v reflect.Value) ([]byte, bool) {
	text, rest := cutNumber(data)
	n, err := strconv.ParseInt(string(text), 10, v.Type().Bits())
	v.SetInt(n)
	return rest, err == nil
}

func quickFloat(data []byte, v reflect.Value) ([]byte, bool) {
	data, negative := bytes.CutPrefix(data, []byte("-"))
	text, rest := cutNumber(data)
	f, err := strconv.ParseFloat(string(text), 64)
	if negative {
		f = -f
	}
	v.SetFloat(f)
	return rest, err == nil
}
