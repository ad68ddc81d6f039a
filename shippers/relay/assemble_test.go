package relay

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

func TestEveryShapeOfRecordGivesTheShippersEvents(t *testing.T) {
	log := recording(t)
	want := parsed(log)
	require.Greater(t, len(want), 100)
	for name, values := range map[string][]string{
		"Filebeat 7 and later": shipped(log, syslogPath, filebeat8, 1),
		"Filebeat 5 and 6":     shipped(log, syslogPath, filebeat5, 1),
		"Logstash with ECS":    shipped(log, syslogPath, logstash8, 1),
		"Logstash without ECS": shipped(log, syslogPath, logstash7, 1),
		"dotted names":         shipped(log, syslogPath, dotted, 1),
		"grok added a message": shipped(log, syslogPath, grokAppended, 1),
		"grok replaced it":     shipped(log, syslogPath, grokOverwritten, 1),
		"multi-line":           shipped(log, syslogPath, filebeat8, 7),
		"Windows line ends":    shipped("\ufeff"+strings.ReplaceAll(log, "\n", "\r\n"), syslogPath, filebeat8, 1),
	} {
		t.Run(name, func(t *testing.T) {
			out := newPipe(t).play(values)
			assert.Equal(t, want, withoutHeartbeats(out.events))
			assert.Zero(t, out.late)
		})
	}
}

// jumbled repeats a tenth of the records, and delays each by up to most places.
func jumbled(values []string, most int, seed uint64) (mixed []string) {
	type placed struct {
		value string
		place int
	}
	random := rand.New(rand.NewPCG(seed, 0))
	var all []placed
	for i, value := range values {
		all = append(all, placed{value, i + random.IntN(most)})
		if random.IntN(10) == 0 {
			all = append(all, placed{value, i + random.IntN(len(values))})
		}
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Compare(a.place, b.place) })
	for _, p := range all {
		mixed = append(mixed, p.value)
	}
	return mixed
}

func TestDuplicatesAndDisorderWithinTheBoundChangeNothing(t *testing.T) {
	log := recording(t)
	for seed := range uint64(2) {
		for _, as := range []shape{filebeat8, logstash8} {
			out := newPipe(t).play(jumbled(shipped(log, syslogPath, as, 1), 400, seed))
			assert.Equal(t, parsed(log), withoutHeartbeats(out.events), "seed %d", seed)
			assert.Zero(t, out.late)
		}
	}
}

func TestALinePastTheBoundIsCountedAndStillEndsItsAttempt(t *testing.T) {
	log := recording(t)
	values := shipped(log, syslogPath, filebeat8, 1)
	end := slices.IndexFunc(values, func(v string) bool { return strings.Contains(v, "from RUNNING to SUCCESS") })
	late := values[end]
	values = slices.Insert(slices.Delete(values, end, end+1), end+700, late)

	out := newPipe(t).play(values)
	assert.Equal(t, 1, out.late)
	ends := func(events []topics.TaskEvent) (attempts []string) {
		for _, e := range events {
			if e.Action.Ends() {
				attempts = append(attempts, e.Attempt)
			}
		}
		return attempts
	}
	assert.ElementsMatch(t, ends(parsed(log)), ends(out.events))
}

func TestAPartitionThatIsGatheredLateIsWaitedFor(t *testing.T) {
	log := recording(t)
	values := shipped(log, syslogPath, filebeat8, 1)
	p := newPipe(t)
	p.pass(0)
	arrived := p.now.Add(time.Second)
	p.now = arrived
	p.fetch(linesInput, 0, values[1000:]...)
	p.now = arrived.Add(time.Minute)
	for partition := range partitions {
		p.fetch(metricsInput, partition)
	}
	p.fetch(linesInput, 0)
	p.fetch(linesInput, 2)
	assert.Empty(t, joined(p.outputs).events)

	p.now = arrived
	p.fetch(linesInput, 1, values[:1000]...)
	p.pass(time.Minute)
	assert.Equal(t, parsed(log), withoutHeartbeats(joined(p.outputs).events))
}

func TestARolledLogStaysOneLogEvenIfItsBackupIsReadAgain(t *testing.T) {
	log := recording(t)
	// The roll parts two lines that only make sense together.
	at := strings.LastIndex(log[:strings.LastIndex(log, "Transitioned from ASSIGNED to RUNNING")], "\n") + 1
	live := slices.Concat(shipped(log[:at], syslogPath, filebeat8, 1), shipped(log[at:], syslogPath, filebeat8, 1))
	cut := strings.Count(log[:at], "\n") + 100
	values := slices.Concat(jumbled(live[:cut], 100, 1), shipped(log[:at], syslogPath+".1", filebeat8, 1), live[cut:])
	assert.Equal(t, parsed(log), withoutHeartbeats(newPipe(t).play(values).events))
}

func TestHeartbeatsFollowTheLogsStampsAndNeverRunAheadOfAnEvent(t *testing.T) {
	events := newPipe(t).play(shipped(recording(t), syslogPath, filebeat8, 1)).events
	assert.Equal(t, topics.Heartbeat, events[0].Action, "a new job is awaited before its first attempt")
	assert.True(t, slices.IsSortedFunc(events, func(a, b topics.TaskEvent) int { return a.Time.Compare(b.Time) }))
}

func TestSilentLogsAreEndedAndForgotten(t *testing.T) {
	p := newPipe(t)
	p.fetch(linesInput, 0, shipped("2026-01-01 00:00:00,000 INFO [main] other.Program: hello\n", "/other", logstash7, 1)...)
	p.play(shipped(recording(t), syslogPath, filebeat8, 1)[:1000])
	assert.Equal(t, 1, p.assembler.running())
	p.pass(quietFile + time.Minute)
	assert.Len(t, p.assembler.files, 1)
	p.pass(quietSource)

	events := joined(p.outputs).events
	assert.Equal(t, topics.SourceEnded, events[len(events)-1].Action)
	assert.Empty(t, p.assembler.files)
	assert.Zero(t, p.assembler.heldBytes)
	assert.EqualValues(t, len(p.topic), p.resumes[len(p.topic)-1], "nothing holds the commit back")
}

func TestAfterACrashAtAnyOffsetNothingIsLostOrSentTwice(t *testing.T) {
	log := recording(t)
	first := shipped(log, syslogPath, filebeat8, 5)
	second := shipped(strings.ReplaceAll(log, "_0001", "_0002"), "/second/syslog", filebeat8, 5)
	p := newPipe(t)
	p.play(first[:len(first)/2])
	var both []string
	for i, value := range first[len(first)/2:] {
		both = append(both, value, second[i])
	}
	p.play(both)
	for range 100 { // steps that are close together are where two readings could part
		p.pass(70 * time.Millisecond)
	}
	want := withoutHeartbeats(p.play(second[len(both)/2:]).events)
	require.Len(t, want, 2*len(parsed(log)))

	for crash := 0; crash < len(p.topic); crash += 7 {
		got, a := joined(p.outputs[:crash+1]).events, newAssembler(time.UTC, disorder)
		for offset := p.resumes[crash]; offset < int64(len(p.topic)); offset++ {
			if out := a.add(p.topic[offset], offset); offset > int64(crash) {
				got = append(got, out.events...)
			}
		}
		got = withoutHeartbeats(got)
		require.Len(t, got, len(want), "crash at %d", crash)
		require.True(t, slices.Equal(sorted(want), sorted(got)), "crash at %d", crash)
	}
}

func sorted(events []topics.TaskEvent) []topics.TaskEvent {
	return slices.SortedStableFunc(slices.Values(events), func(a, b topics.TaskEvent) int { return cmp.Compare(a.Source, b.Source) })
}
