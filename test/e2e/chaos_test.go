//go:build real

package e2e

import (
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

// A scenario starts the servers of a site, plays the recording and disturbs it.
type scenario struct {
	name string
	run  func(*testing.T, *rand.Rand) *stage
	// fullOnly is set if it would take too long for every change.
	fullOnly bool
	// late is set if events miss their windows, so that incidents may be missed too.
	late bool
}

// either picks the setting of the short form or of the full one.
func either[T any](short, long T) T {
	if *full {
		return long
	}
	return short
}

// outcome is what a site has stored, without its name and its place in time.
type outcome struct {
	attempts  []topics.TaskEvent
	incidents []incident
	verdicts  map[string]topics.Verdict // as published, by window and host
}

func (st *stage) outcome() outcome {
	back := func(t time.Time) time.Time {
		if t.IsZero() {
			return t
		}
		return t.Add(-st.shift)
	}
	o := outcome{verdicts: map[string]topics.Verdict{}}
	for _, e := range st.attempts(st) {
		e.Cluster, e.Time, e.Start = "", back(e.Time), back(e.Start)
		o.attempts = append(o.attempts, e)
	}
	for _, i := range st.incidents(st) {
		i.ID, i.DetectedAt, i.ResolvedAt = "", back(i.DetectedAt), back(i.ResolvedAt)
		o.incidents = append(o.incidents, i)
	}
	for _, v := range published(&st.output, topics.DecodeVerdict) {
		v.Cluster, v.Time = "", back(v.Time)
		o.verdicts[v.Time.Format(time.TimeOnly)+" "+v.Host] = v
	}
	return o
}

func TestRealChaosLosesAndDoublesNothing(t *testing.T) {
	compare(t, []scenario{
		{name: "undisturbed", run: undisturbed},
		{name: "kills", run: kills},
		{name: "two instances", run: twoInstances},
		{name: "broker stops", run: brokerStops},
		{name: "search server refuses", run: searchServerRefuses},
		{name: "bad records", run: badRecords},
		{name: "search server stops", run: searchServerStops, fullOnly: true},
		{name: "search nodes die", run: searchNodesDie, fullOnly: true},
		{name: "full disk", run: fullDisk, fullOnly: true},
		{name: "shipper away", run: shipperAway, fullOnly: true, late: true},
	})
}

// compare runs the scenarios side by side, and holds the attempts and incidents of each against the undisturbed one's.
func compare(t *testing.T, scenarios []scenario) map[string]outcome {
	t.Helper()
	t.Logf("seed %d", *seed)
	var mu sync.Mutex
	outcomes := map[string]outcome{}
	run, wait := sideBySide(t, len(scenarios))
	for i, sc := range scenarios {
		if sc.fullOnly && !*full {
			continue
		}
		run(sc.name, func(t *testing.T) { //nolint:thelper // a subtest
			st := sc.run(t, rand.New(rand.NewPCG(*seed, uint64(i))))
			if want := st.finish(); sc.late {
				st.settle(want)
				st.storedAllAttempts(want)
			} else {
				st.agreesWith(want)
			}
			o := st.outcome()
			t.Logf("%d attempts, %d incidents; %v", len(o.attempts), len(o.incidents), &st.output)
			mu.Lock()
			defer mu.Unlock()
			outcomes[sc.name] = o
		})
	}
	wait()

	want, ok := outcomes["undisturbed"]
	require.True(t, ok, "there is no undisturbed run to compare with")
	for _, sc := range scenarios[1:] {
		got, ran := outcomes[sc.name]
		if !ran {
			continue
		}
		assert.ElementsMatch(t, want.attempts, got.attempts, sc.name)
		if sc.late {
			assert.Subset(t, accused(want), accused(got), "%s: a false incident opened", sc.name)
		} else {
			assert.ElementsMatch(t, want.incidents, got.incidents, sc.name)
		}
	}
	return outcomes
}

func accused(o outcome) []string {
	all := []string{}
	for _, i := range o.incidents {
		all = append(all, i.Host+" is "+string(i.Kind))
	}
	return all
}
