package diagnose

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics/stored/storedtest"
)

func TestEveryFieldIsSaved(t *testing.T) {
	want := storedtest.Full[Diagnoser]()
	var data bytes.Buffer
	require.NoError(t, want.Save(&data))
	got, err := Open(data.Bytes())
	require.NoError(t, err)
	assert.Equal(t, want, got, "a new field needs a place in stored.go")
}
