package stored_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics/stored"
	"laggard/topics/stored/storedtest"
)

type leaf struct {
	Seen time.Time `cbor:"1,keyasint"`
	Data []byte    `cbor:"2,keyasint"`
}

type tree struct {
	ByName  map[string]*leaf `cbor:"1,keyasint"`
	InOrder []leaf           `cbor:"2,keyasint"`
	_       struct{}         `cbor:"3,keyasint"`
	Pointed *leaf            `cbor:"4,keyasint"`
	Own     leaf             `cbor:"5,keyasint"`
}

type holder[P any] struct {
	Inner P `cbor:"1,keyasint"`
}

func TestWhatIsStreamedReadsLikeWhatIsMarshalled(t *testing.T) {
	long := tree{Own: leaf{Data: []byte(strings.Repeat("more than a buffer ", 10_000))}}
	for _, want := range []tree{{}, storedtest.Full[tree](), long} {
		var data bytes.Buffer
		require.NoError(t, stored.Write(&data, holder[stored.Part]{func(w io.Writer) error { return stored.Write(w, want) }}))
		var outer holder[[]byte]
		require.NoError(t, stored.Unmarshal(data.Bytes(), &outer))
		var got tree
		require.NoError(t, stored.Unmarshal(outer.Inner, &got))
		assert.Equal(t, want, got)
	}
}

func TestAPartThatFailsFailsTheWhole(t *testing.T) {
	broken := errors.New("broken")
	assert.ErrorIs(t, stored.Write(io.Discard, holder[stored.Part]{func(io.Writer) error { return broken }}), broken)
}
