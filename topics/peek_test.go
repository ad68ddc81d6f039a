package topics

import (
	"os"
	"testing"
	"time"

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
