package server

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheMemoryLimitFitsAGibibyteButNeverChokesALargerHeap(t *testing.T) {
	assert.Less(t, memoryLimit(600<<20), int64(1<<30))
	assert.Greater(t, memoryLimit(4<<30), int64(5<<30))
}
