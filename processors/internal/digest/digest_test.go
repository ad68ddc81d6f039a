package digest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStoredDigestsKeepTheirValue(t *testing.T) {
	assert.Equal(t, uint64(0xbc4606393578669e), Of("a", "abc"))
}
