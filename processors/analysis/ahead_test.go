package analysis

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

func TestReadingAheadKeepsOrderAndErrorsAndHasStoppedOnReturn(t *testing.T) {
	const count = 10_000
	for _, wanted := range []int64{1, 1024, 5000, count + 1} {
		reading, next := true, int64(0)
		for e, err := range Ahead(func(yield func(topics.TaskEvent, error) bool) {
			defer func() { reading = false }()
			for i := range int64(count) {
				if !yield(topics.TaskEvent{InputBytes: i}, nil) {
					return
				}
			}
			yield(topics.TaskEvent{InputBytes: count}, io.ErrUnexpectedEOF)
		}) {
			require.Equal(t, next, e.InputBytes)
			require.Equal(t, next == count, err != nil)
			if next++; next == wanted {
				break
			}
		}
		assert.Equal(t, wanted, next)
		assert.False(t, reading)
	}
}
