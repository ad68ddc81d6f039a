// Package stored encodes what Laggard keeps for itself, as CBOR.
//
// A field is stored under the number in its tag, such as `cbor:"3,keyasint"`, so
// its name is free to change. A new field takes the next number. A reader leaves
// a field that the data lacks zero, and passes over one that it does not know.
// A field that is given up keeps its number, as in
//
//	_ struct{} `cbor:"3,keyasint"`
//
// A change that would make an older reader go wrong needs a new format byte.
package stored

import (
	"bytes"
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"
)

var (
	encoder = must(cbor.EncOptions{Time: cbor.TimeRFC3339NanoUTC}.UserBufferEncMode())
	// Whatever was written must be read: a log may hold any bytes, and a list any number of items.
	decoder = must(cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32}.DecMode())
)

// Marshal encodes v. It refuses a type that fails [CheckTags].
func Marshal(v any) ([]byte, error) { return Append(nil, v) }

// Append is [Marshal] onto the end of data, which may hold a format byte.
func Append(data []byte, v any) ([]byte, error) {
	if err := CheckTags(reflect.TypeOf(v)); err != nil {
		return nil, err
	}
	out := bytes.NewBuffer(data)
	err := encoder.MarshalToBuffer(v, out)
	return out.Bytes(), err
}

// Unmarshal reads what [Marshal] wrote into the value that v points to.
func Unmarshal(data []byte, v any) error { return decoder.Unmarshal(data, v) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
