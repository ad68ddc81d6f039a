package topics

import (
	"os"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics/stored/storedtest"
)

func ownRecords(tb testing.TB) (all [][]byte) {
	tb.Helper()
	for _, name := range []string{"task", "heartbeat", "sample", "bare-sample", "verdict"} {
		data, err := os.ReadFile("testdata/" + name + ".json")
		require.NoError(tb, err)
		text := jsontext.Value(data)
		require.NoError(tb, text.Compact())
		all = append(all, text)
	}
	return all
}

// agrees reports whether the reader takes data, and fails unless the library then reads the same.
func agrees[Doc any](t *testing.T, docs *blanks[Doc], data []byte) bool {
	t.Helper()
	b := docs.take()
	defer docs.give(b)
	if !b.readOwn(data) {
		return false
	}
	var want Doc
	require.NoError(t, decode(data, &want), "%s", data)
	require.Equal(t, want, b.doc, "%s", data)
	return true
}

func taken(t *testing.T, data []byte) bool {
	t.Helper()
	return slices.Contains([]bool{agrees(t, &taskDocs, data), agrees(t, &sampleDocs, data), agrees(t, &verdictDocs, data)}, true)
}

func TestWhatLaggardWritesIsReadWithoutTheLibrary(t *testing.T) {
	all, ahead := ownRecords(t), storedtest.Full[Verdict]()
	ahead.Score = -0.5
	for _, r := range []Record{storedtest.Full[TaskEvent](), storedtest.Full[Sample](), storedtest.Full[Verdict](), ahead} {
		data, err := r.Encode()
		require.NoError(t, err)
		all = append(all, data)
	}
	for _, data := range all {
		assert.True(t, taken(t, data), "%s", data)
	}
}

func TestADamagedRecordIsReadAsTheLibraryReadsIt(t *testing.T) {
	for _, data := range ownRecords(t) {
		for i := range data {
			assert.False(t, taken(t, data[:i]), "cut at %d", i)
			taken(t, slices.Concat(data[:i], data[i+1:]))
			for _, c := range []byte("\"\\{}[],:.-+0e \n\xff") {
				taken(t, slices.Concat(data[:i], []byte{c}, data[i:]))
				taken(t, slices.Concat(data[:i], []byte{c}, data[i+1:]))
			}
		}
	}
}

func FuzzWhatIsReadWithoutTheLibraryIsWhatItWouldRead(f *testing.F) {
	for _, data := range ownRecords(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { taken(t, data) })
}
