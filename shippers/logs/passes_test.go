package logs

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

// A change is when a zone's clocks went back, and by how much.
type change struct {
	zone *time.Location
	at   time.Time
	back time.Duration
}

func autumns(t *testing.T) (all []change) {
	t.Helper()
	for name, at := range map[string]time.Time{
		"Europe/Berlin":       time.Date(2026, 10, 25, 1, 0, 0, 0, time.UTC),
		"America/Santiago":    time.Date(2026, 4, 5, 3, 0, 0, 0, time.UTC), // at midnight
		"Australia/Lord_Howe": time.Date(2026, 4, 4, 15, 0, 0, 0, time.UTC),
	} {
		zone, err := Zone(name)
		require.NoError(t, err)
		_, before := at.Add(-1).In(zone).Zone()
		_, after := at.In(zone).Zone()
		require.Greater(t, before, after)
		all = append(all, change{zone, at, time.Duration(before-after) * time.Second})
	}
	return all
}

func lineAt(at time.Time, message string) string {
	return at.Format("2006-01-02 15:04:05,000") + " INFO [main] a.TaskAttemptImpl: " + message
}

// relayRace is a log in which one attempt runs from each time to the next.
func relayRace(zone *time.Location, times []time.Time) (lines []string) {
	for i, at := range times {
		at = at.In(zone)
		if i > 0 {
			lines = append(lines, lineAt(at, fmt.Sprintf("attempt_7_0001_m_%d_0 TaskAttempt Transitioned from RUNNING to SUCCEEDED", i-1)))
		}
		id := fmt.Sprintf("attempt_7_0001_m_%d_0", i)
		lines = append(lines, lineAt(at, "TaskAttempt: ["+id+"] using containerId: [c on NM: [a:1]"),
			lineAt(at, id+" TaskAttempt Transitioned from ASSIGNED to RUNNING"))
	}
	return lines
}

func every(step time.Duration, from, to time.Time) (times []time.Time) {
	for at := from; !at.After(to); at = at.Add(step) {
		times = append(times, at)
	}
	return times
}

func readAll(p *Parser, lines []string) (events []topics.TaskEvent) {
	for _, line := range lines {
		events = append(events, p.Line([]byte(line))...)
	}
	return events
}

// inUTC gives the events that a log of these times must have.
func inUTC(times []time.Time) []topics.TaskEvent {
	p := NewParser(time.UTC)
	return append(readAll(p, relayRace(time.UTC, times)), p.End()...)
}

func TestAJobHasItsTrueTimesWhereverItFallsAroundAChangeOfClocks(t *testing.T) {
	for _, c := range autumns(t) {
		_, spring := c.at.In(c.zone).ZoneBounds()
		for _, around := range []time.Time{c.at, spring.UTC()} {
			for _, start := range every(13*time.Minute, around.Add(-80*time.Minute), around.Add(70*time.Minute)) {
				for _, length := range []time.Duration{2 * time.Minute, 20 * time.Minute, 150 * time.Minute} {
					times := every(time.Minute, start, start.Add(length))
					p := NewParser(c.zone)
					events := readAll(p, relayRace(c.zone, times))
					events = append(events, p.Written(start.Add(length))...)
					require.Equal(t, inUTC(times), append(events, p.End()...), "%s from %v for %v", c.zone, start, length)
					require.Empty(t, p.Remark())
				}
			}
		}
	}
}

func TestALogThatLeavesTheRepeatedHourWithNoStepBackBeganInItsSecondPass(t *testing.T) {
	for _, c := range autumns(t) {
		times := every(18*time.Second, c.at.Add(c.back-time.Minute), c.at.Add(c.back+time.Minute))
		p := NewParser(c.zone)
		assert.Equal(t, inUTC(times), append(readAll(p, relayRace(c.zone, times)), p.End()...), c.zone)
		assert.Empty(t, p.Remark())
	}
}

func TestSilenceAcrossTheChangeHidesNoHour(t *testing.T) {
	for _, c := range autumns(t) {
		for _, silence := range [][2]time.Duration{
			{-c.back + 5*time.Minute, 2 * time.Minute},  // stamps step back a little
			{-c.back + 5*time.Minute, 15 * time.Minute}, // they do not
			{time.Minute, c.back - 5*time.Minute},
		} {
			times := append(every(time.Minute, c.at.Add(-2*time.Hour), c.at.Add(silence[0])), every(time.Minute, c.at.Add(silence[1]), c.at.Add(2*time.Hour))...)
			p := NewParser(c.zone)
			assert.Equal(t, inUTC(times), append(readAll(p, relayRace(c.zone, times)), p.End()...), "%s %v", c.zone, silence)
		}
	}
}

func TestWithinTheRepeatedHourEpochTimesTellOrARemarkSaysThatNothingDoes(t *testing.T) {
	for _, c := range autumns(t) {
		second := every(time.Minute, c.at.Add(time.Minute), c.at.Add(9*time.Minute))
		first := every(time.Minute, second[0].Add(-c.back), second[8].Add(-c.back))
		for _, times := range [][]time.Time{first, second} {
			p := NewParser(c.zone)
			lines := append(relayRace(c.zone, times), lineAt(times[8].In(c.zone), fmt.Sprintf("Moved job_7_0001-%d-etl.jhist", times[8].UnixMilli())))
			assert.Equal(t, inUTC(times), append(readAll(p, lines), p.End()...))
			assert.Empty(t, p.Remark())
		}

		p := NewParser(c.zone)
		assert.Empty(t, readAll(p, relayRace(c.zone, second)))
		assert.Empty(t, p.Written(c.at.Add(24*time.Hour)), "a copy's time tells nothing")
		assert.Equal(t, inUTC(first), p.End())
		assert.Contains(t, p.Remark(), "may be "+c.back.String()+" early")
		assert.Empty(t, p.Remark())
	}
}

func TestALogWhoseClockDidNotChangeKeepsItsDurations(t *testing.T) {
	for _, c := range autumns(t) {
		_, spring := c.at.In(c.zone).ZoneBounds()
		for _, around := range []time.Time{c.at, spring.UTC()} {
			times := every(time.Minute, around.Add(-2*time.Hour), around.Add(2*time.Hour))
			p := NewParser(c.zone)
			events := readAll(p, relayRace(time.FixedZone(times[0].In(c.zone).Zone()), times))
			assert.Equal(t, inUTC(times), append(events, p.End()...), c.zone)
			assert.Contains(t, p.Remark(), "written in another zone")
		}
	}
}

func TestEachOfTwoJoinedLogsHasItsOwnPass(t *testing.T) {
	c := autumns(t)[0]
	var lines []string
	for _, from := range []time.Time{c.at.Add(c.back - time.Minute), c.at.Add(-time.Minute)} {
		lines = append(lines, lineAt(from.In(c.zone), mapReduceOpening+"appattempt_7_0001_000001"))
		lines = append(lines, relayRace(c.zone, every(time.Minute, from, from.Add(2*time.Minute)))...)
	}
	events, p := parse(c.zone, strings.Join(lines, "\n"))
	want := append(inUTC(every(time.Minute, c.at.Add(c.back-time.Minute), c.at.Add(c.back+time.Minute))),
		inUTC(every(time.Minute, c.at.Add(-time.Minute), c.at.Add(time.Minute)))...)
	assert.Equal(t, want, append(events, p.End()...))
}

func TestAStragglerIsNotTakenForTheStepBack(t *testing.T) {
	for _, c := range autumns(t) {
		p := NewParser(c.zone)
		readAll(p, relayRace(c.zone, []time.Time{c.at.Add(-5 * time.Minute)}))
		p.Straggler([]byte(lineAt(c.at.Add(-20*time.Minute).In(c.zone), "late")))
		p.Line([]byte(lineAt(c.at.Add(-4*time.Minute).In(c.zone), "next")))
		assert.Equal(t, c.at.Add(-4*time.Minute), p.Clock())
	}
}
