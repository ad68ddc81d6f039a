package diagnose

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics/stored/storedtest"
)

func TestEveryFieldIsSaved(t *testing.T) {
	want := storedtest.Full[Diagnoser]()
	data, err := want.Save()
	require.NoError(t, err)
	got, err := Open(data)
	require.NoError(t, err)
	assert.Equal(t, want, got, "a new field needs a place in stored.go")
}
