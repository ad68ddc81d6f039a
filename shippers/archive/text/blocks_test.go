package text

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var sparkCodecs = []string{"lz4", "snappy", "lzf", "zstd"}

// The fixtures were written by lz4-java, snappy-java, compress-lzf and zstd-jni,
// set up as Spark sets them up, with a flush after lines 0, 40 and 80.
func javaFixture(tb testing.TB, codec string) (packed []byte, want string) {
	tb.Helper()
	packed, err := os.ReadFile("testdata/lines." + codec)
	require.NoError(tb, err)
	var lines strings.Builder
	for i := range 120 {
		fmt.Fprintf(&lines, "line %d %s\n", i, strings.Repeat("ab", i%5*70))
	}
	return packed, lines.String()
}

func TestEachOfSparksCodecsIsReadAloneOrJoined(t *testing.T) {
	for _, codec := range sparkCodecs {
		packed, want := javaFixture(t, codec)
		for copies := 1; copies <= 2; copies++ {
			got, cut, err := content(slices.Repeat(packed, copies))
			require.NoError(t, err, codec)
			assert.Equal(t, strings.Repeat(want, copies), got, codec)
			assert.False(t, cut, codec)
		}
	}
}

func TestALogInProgressIsReadUpToItsLastWholeBlock(t *testing.T) {
	for _, codec := range sparkCodecs {
		packed, want := javaFixture(t, codec)
		for size := 8; size < len(packed); size++ {
			got, _, err := content(packed[:size])
			require.NoError(t, err, "%s cut at %d", codec, size)
			require.True(t, strings.HasPrefix(want, got), "%s cut at %d", codec, size)
		}
		got, cut, _ := content(packed[:len(packed)-40])
		assert.True(t, cut && strings.Contains(got, "line 80 "), codec)
	}
}

func TestADamagedBlockIsAnErrorThatNamesTheCodec(t *testing.T) {
	for _, codec := range sparkCodecs[:3] {
		packed, _ := javaFixture(t, codec)
		_, _, err := content(append(packed, strings.Repeat("junk", 9)...))
		assert.EqualError(t, err, codec+": a block is damaged")
	}
}

func FuzzAnyBlockIsReadOrRefused(f *testing.F) {
	for _, codec := range sparkCodecs[:3] {
		packed, _ := javaFixture(f, codec)
		f.Add(packed)
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		if _, cut, err := content(packed); err != nil {
			require.False(t, cut)
		}
	})
}
