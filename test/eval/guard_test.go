package eval

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// steadyCase is a corpus of one case, in which two nodes do the same and launch two attempts.
func steadyCase(t *testing.T, launched string) Options {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "cases/inputs/steady"), 0o750))
	for name, text := range map[string]string{
		"launched.csv":      "set,host,launched\n",
		"cases/answers.csv": "case,must_name,may_name,kind,cause,fault_epoch_s,launched\nsteady,,,,,," + launched + "\n",
		"cases/inputs/steady/tasks.csv": "host,job,stage,task,start,end,status\n" +
			"a,j,map,t0,1772440000,1772440020,succeeded\nb,j,map,t1,1772440000,1772440020,succeeded\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return Options{Sets: []Set{Cases}, Corpus: dir, Scale: 1, Tuning: true}
}

func TestTheGuardFailsOnAnyChangeUntilItsListIsRewritten(t *testing.T) {
	right, wrong := steadyCase(t, "2"), steadyCase(t, "3")
	known := filepath.Join(t.TempDir(), "known.txt")
	const notRun = "lab cpu recordings/01: default: missed\n"
	require.NoError(t, os.WriteFile(known, []byte(notRun), 0o600))

	require.NoError(t, Guard(right, known, false, io.Discard))
	require.ErrorContains(t, Guard(wrong, known, false, io.Discard), "newly wrong: cases steady: default: launched")
	require.NoError(t, Guard(wrong, known, true, io.Discard))
	require.NoError(t, Guard(wrong, known, false, io.Discard))
	require.ErrorContains(t, Guard(right, known, false, io.Discard), "now right: cases steady: default: launched")

	text, err := os.ReadFile(known)
	require.NoError(t, err)
	assert.Equal(t, knownHeader+"cases steady: default: launched\n"+notRun, string(text))
}

func TestEachVariantGetsARow(t *testing.T) {
	var out strings.Builder
	require.NoError(t, Ablate(steadyCase(t, "2"), "no *", &out))
	assert.Contains(t, out.String(), "| Variant | Other cases right |\n|---|---|\n| default | 1 of 1 |\n| no samples | 1 of 1 |\n")
	require.ErrorContains(t, Ablate(steadyCase(t, "2"), "none", &out), `no variant's name matches "none"`)
}

func TestAVariantSeesEditedEventsOrNoSamples(t *testing.T) {
	r, _, err := named("executor-collects", 1, 3)
	require.NoError(t, err)
	seen := func(d detector) (executor, samples bool) {
		for e := range d.view(r).events {
			return e.Executor != "", d.view(r).samples != nil
		}
		return false, false
	}
	for _, d := range variants() {
		executor, samples := seen(d)
		assert.Equal(t, [2]bool{d.name != "no executors", d.name != "no samples"}, [2]bool{executor, samples}, d.name)
	}
}
