package pulse

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

// second is what a server hears and sees in one look at a sound pipeline.
type second struct {
	words          map[Step]Word
	lines, batches bool // they grow
	unreachable    error
	missing        []string
}

// play spoils the pipeline after five minutes, and returns the first stall with how long it took.
func play(spoil func(*second, time.Time)) (Stall, time.Duration, State) {
	v, spoilt := view{began: noon, words: map[Step]heard{}}, noon.Add(5*time.Minute)
	var state State
	for now := noon; now.Before(noon.Add(time.Hour)); now = now.Add(every) {
		s := second{batches: true, words: map[Step]Word{Detection: {Through: now}, Diagnosis: {Through: now}}}
		if !now.Before(spoilt) {
			spoil(&s, spoilt)
		}
		for step, word := range s.words {
			v.words[step] = heard{word, now}
		}
		v.unreachable, v.missing = s.unreachable, s.missing
		v.lines.observe(v.lines.count+map[bool]int64{true: 1}[s.lines], now)
		v.batches.observe(v.batches.count+map[bool]int64{true: 1}[s.batches], now)
		if state = v.assess(now); state.Stalled() {
			return state.Stall, now.Sub(spoilt), state
		}
	}
	return Stall{}, 0, state
}

func TestEachStallIsNamedWithinTwoMinutes(t *testing.T) {
	for want, spoil := range map[string]func(*second, time.Time){
		"kafka: it does not answer: i/o timeout": func(s *second, _ time.Time) { *s = second{unreachable: errors.New("i/o\ntimeout")} },
		"topics: missing: a, b":                  func(s *second, _ time.Time) { s.missing = []string{"a", "b"} },
		"relay: it is silent":                    func(s *second, _ time.Time) { s.lines = true },
		"intake: it passes nothing on":           func(s *second, _ time.Time) { *s = second{} },
		"detection: it is silent":                func(s *second, _ time.Time) { s.words = nil },
		"diagnosis: it is silent":                func(s *second, _ time.Time) { delete(s.words, Diagnosis) },
		"diagnosis: it is 1m24s behind":          func(s *second, at time.Time) { s.words[Diagnosis] = Word{Through: at} },
		"detection: it has been told of a time":  func(s *second, at time.Time) { s.words[Detection] = Word{Through: at.Add(time.Hour)} },
		"intake: partition 2": func(s *second, at time.Time) {
			s.words[Detection] = Word{Through: at, Blame: Stall{Intake, "partition 2"}}
		},
		"windows: all late": func(s *second, _ time.Time) {
			s.words[Detection] = Word{Through: s.words[Detection].Through, Stall: Stall{Windows, "all late"}}
		},
	} {
		stall, took, state := play(spoil)
		assert.Contains(t, stall.String(), "stuck at "+want)
		assert.Less(t, took, 2*time.Minute, want)
		assert.False(t, state.Judging, want)
	}
}

func TestAnIdleClusterAndAFailoverAreNoStall(t *testing.T) {
	looks := 0
	stall, _, state := play(func(s *second, _ time.Time) {
		if looks++; looks%100 < int(mostBehind/every) {
			s.words = nil
		}
	})
	assert.Zero(t, stall)
	assert.True(t, state.Judging)
}

func TestAServerThatHasHeardNothingClaimsNothingAndThenComplains(t *testing.T) {
	v := view{began: noon}
	assert.Zero(t, v.assess(noon.Add(mostBehind)))
	assert.Zero(t, v.assess(noon.Add(mostBehind+every)))
	assert.True(t, v.assess(noon.Add(mostBehind+every+lasting)).Stalled())
}
