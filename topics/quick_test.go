package topics

import (
	"os"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func compactExample(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile("testdata/" + name + ".json")
	require.NoError(tb, err)
	require.NoError(tb, (*jsontext.Value)(&data).Compact())
	return data
}

// readQuickly fails the test if the quick reader takes what the library refuses, or reads it otherwise.
func readQuickly[Doc any](tb testing.TB, data []byte) bool {
	tb.Helper()
	var quick, library Doc
	taken := quickDecode(data, &quick)
	if taken {
		require.NoError(tb, json.Unmarshal(data, &library), "%s", data)
	}
	require.Equal(tb, library, quick, "%s", data)
	return taken
}

var quickExamples = map[string]func(testing.TB, []byte) bool{
	"task": readQuickly[taskDoc], "sample": readQuickly[sampleDoc], "verdict": readQuickly[verdictDoc],
}

func TestOurOwnRecordsAreReadQuicklyAndNoSlipIsReadOtherwise(t *testing.T) {
	for name, read := range quickExamples {
		data := compactExample(t, name)
		require.True(t, read(t, data), name)
		for i := range data {
			for _, slip := range []string{"", "0", "-", ".", "e-", ",", `"`, `\`, "{", "}", "]", "\xff"} {
				read(t, []byte(string(data[:i])+slip+string(data[i+1:])))
			}
		}
	}
}

func FuzzTheQuickReaderAgreesWithTheLibrary(f *testing.F) {
	for name := range quickExamples {
		f.Add(compactExample(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, read := range quickExamples {
			read(t, data)
		}
	})
}

func TestAPeekGivesTheStampAndActionOfOurOwnRecordsOnly(t *testing.T) {
	at, action, ok := Peek(compactExample(t, "task"))
	assert.Equal(t, []any{time.Date(2026, 3, 14, 12, 0, 5, 250e6, time.UTC), Killed, true}, []any{at, action, ok})
	at, action, ok = Peek(compactExample(t, "sample"))
	assert.Equal(t, []any{time.Date(2026, 3, 14, 12, 0, 5, 0, time.UTC), Action(""), true}, []any{at, action, ok})
	for _, other := range []string{"", `"2026-03-14T12:00:05Z"`, `{"@timestamp":"noon"}`, `{"host":{},"@timestamp":"2026-03-14T12:00:05Z"}`} {
		_, _, ok = Peek([]byte(other))
		assert.False(t, ok, other)
	}
}
