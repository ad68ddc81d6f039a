package follow

import (
	"os"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

// autumn is when clocks in Berlin go back from 03:00 to 02:00.
var autumn = time.Date(2026, 10, 25, 1, 0, 0, 0, time.UTC)

func inBerlin(t *testing.T, now time.Time) *node {
	t.Helper()
	n := newNode(t)
	var err error
	n.opts.Zone, err = time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	n.now = now.In(n.opts.Zone)
	return n.start()
}

// write appends to a log, and dates it by the test's clock.
func (n *node) write(path string, lines ...string) {
	n.append(path, lines...)
	require.NoError(n, os.Chtimes(path, n.now, n.now))
}

func (n *node) starts() (times []time.Time) {
	for _, e := range n.out.events {
		if e.Action == topics.Started {
			times = append(times, e.Time)
		}
	}
	return times
}

func TestALiveJobIsOnTimeInEitherPassOfTheRepeatedHour(t *testing.T) {
	for _, start := range []time.Time{autumn.Add(-50 * time.Minute), autumn.Add(10 * time.Minute)} {
		n := inBerlin(t, start)
		n.write(n.path(1, 1, "syslog"), n.opening(), n.launch(1))
		n.pass(Tick)
		assert.Equal(t, []time.Time{start}, n.starts())
		n.pass(topics.Window)
		assert.Contains(t, n.beats(), start.Add(topics.Window))
		assert.NotContains(t, n.log.String(), "WARN")
	}
}

func TestARestartKeepsThePassThatWasFound(t *testing.T) {
	for name, minutes := range map[string][3]int{
		"second pass":                     {10, 20, 30},
		"first pass, then silence":        {-50, -40, 30},
		"silence, then the second pass":   {-50, 20, 30},
		"first pass, and after the hour":  {-50, -40, 61},
		"second pass, and after the hour": {10, 20, 180},
	} {
		t.Run(name, func(t *testing.T) {
			at := func(i int) time.Time { return autumn.Add(time.Duration(minutes[i]) * time.Minute) }
			n := inBerlin(t, at(0))
			syslog := n.path(1, 1, "syslog")
			n.write(syslog, n.opening(), n.launch(1))
			n.pass(Tick)
			n.now = at(1).In(n.opts.Zone)
			n.write(syslog, n.launch(2))
			n.pass(Tick)
			require.Equal(t, []time.Time{at(0), at(1)}, n.starts())
			n.stop()

			n.now = at(2).In(n.opts.Zone)
			n.write(syslog, n.launch(3))
			assert.Equal(t, []time.Time{at(2)}, n.start().starts())
		})
	}
}

func TestACopiedLogOfTheRepeatedHourIsSentWithAWarning(t *testing.T) {
	n := inBerlin(t, autumn.Add(10*time.Minute))
	text := n.opening() + n.launch(1)
	n.now = n.now.Add(24 * time.Hour)
	n.write(n.path(1, 1, "syslog"), text)
	n.pass(Tick)
	assert.Equal(t, []time.Time{autumn.Add(-50 * time.Minute)}, n.starts())
	assert.Contains(t, n.log.String(), "nothing tells which pass of the time that clocks in Europe/Berlin repeated on 2026-10-25")
}
