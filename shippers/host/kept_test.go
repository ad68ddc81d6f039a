package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAKeptFileIsReadWholeAndAsItIsNow(t *testing.T) {
	var k keptFiles
	defer k.close()
	path, now := filepath.Join(t.TempDir(), "speed"), time.Now()
	k.advance(now)
	assert.Empty(t, k.read(path))
	for _, text := range []string{strings.Repeat("x", 100<<10), "1000"} {
		require.NoError(t, os.WriteFile(path, []byte(text+"\n"), 0o600))
		assert.Equal(t, text, k.read(path))
	}

	require.NoError(t, os.Remove(path))
	require.False(t, k.exists(path))
	require.NoError(t, os.WriteFile(path, []byte("100\n"), 0o600))
	k.advance(now.Add(forgetEvery))
	assert.True(t, k.exists(path))
	assert.Equal(t, "100", k.read(path), "another device has taken the name")
}
