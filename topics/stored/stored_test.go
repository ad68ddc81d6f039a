package stored_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics/stored"
)

func TestATypeThatWouldLoseAFieldIsRefused(t *testing.T) {
	type untagged struct{ A int }
	type byName struct {
		A int `cbor:"1"`
	}
	type reused struct {
		_ struct{} `cbor:"1,keyasint"`
		A int      `cbor:"1,keyasint"`
	}
	type gap struct {
		A int `cbor:"2,keyasint"`
	}
	type hidden struct {
		a int `cbor:"1,keyasint"`
	}
	type deep struct {
		A map[string][]*untagged `cbor:"1,keyasint"`
	}
	for _, c := range []struct {
		value any
		want  string
	}{
		{untagged{}, "untagged.A needs a tag"},
		{byName{}, "byName.A needs a tag"},
		{deep{}, "untagged.A needs a tag"},
		{reused{}, "reuses the number 1"},
		{gap{}, "leaves a gap"},
		{hidden{a: 1}, "not exported"},
	} {
		_, err := stored.Marshal(c.value)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestFieldsMayBeRenamedAddedAndGivenUp(t *testing.T) {
	type before struct {
		Name  string    `cbor:"1,keyasint"`
		Count int       `cbor:"2,keyasint"`
		Seen  time.Time `cbor:"3,keyasint"`
		Most  []float64 `cbor:"4,keyasint"`
	}
	type after struct {
		Added  bool      `cbor:"5,keyasint"`
		Host   string    `cbor:"1,keyasint"`
		_      struct{}  `cbor:"2,keyasint"`
		Heard  time.Time `cbor:"3,keyasint"`
		Limits []float64 `cbor:"4,keyasint"`
	}
	at, long := time.Date(2026, 1, 31, 12, 0, 0, 1, time.UTC), append(make([]float64, 200_000), math.Inf(1))
	data, err := stored.Marshal(before{"not UTF-8: \xff", 7, at, long})
	require.NoError(t, err)
	var got after
	require.NoError(t, stored.Unmarshal(data, &got))
	assert.Equal(t, after{Host: "not UTF-8: \xff", Heard: at, Limits: long}, got)
}
