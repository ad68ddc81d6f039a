package topics

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyARecoveryIsToldInThePast(t *testing.T) {
	const (
		now  = "w2 runs tasks 3.8x slower than 4 peers, on and off (1 relapse); disk sdb is 98% busy (peers 12%); it {is|was} $value 9 (pid 7), outside YARN, reads and writes 9.0 MiB/s"
		then = "w2 ran tasks 3.8x slower than 4 peers, on and off (1 relapse); disk sdb was 98% busy (peers 12%); it {is|was} $value 9 (pid 7), outside YARN, read and wrote 9.0 MiB/s"
	)
	i := Incident{Host: "w2", Relapses: 1, Findings: []Finding{
		{Fact: FactSlower, Value: 3.8, Peers: 4},
		{Fact: FactDiskBusy, Subject: "sdb", Value: 0.98, Reference: 0.12},
		{Fact: FactProcessIO, Subject: "it {is|was} $value 9", PID: 7, Outsider: true, Value: 9 << 20},
	}}
	i.Reason = i.Present()
	for change, want := range map[Change]string{Opened: now, Updated: now, Withdrawn: now, Resolved: then} {
		i.Change = change
		assert.Equal(t, want, i.Sentence(), change)
	}
}

func TestAnotherReleasesSentenceIsQuotedAfterARecovery(t *testing.T) {
	i := Incident{Host: "w2", Change: Resolved, Reason: "w2 runs tasks slower than its peers; the CPU is 99% busy (peers 50%)"}
	assert.Equal(t, "As told at the time: "+i.Reason, i.Sentence())

	i.Findings = []Finding{{Fact: FactSlower}, {Fact: "yet_to_come"}}
	assert.Equal(t, "As told at the time: "+i.Reason, i.Sentence())

	i.Findings[1] = Finding{Fact: FactQuoted, Subject: "the CPU is 99% busy (peers 50%)"}
	assert.Equal(t, i.Reason, i.Present())
	assert.Equal(t, "w2 ran tasks slower than its peers; as told at the time: the CPU is 99% busy (peers 50%)", i.Sentence())
}

func TestEveryPhraseHasBothTenses(t *testing.T) {
	for fact := range phrases {
		i := Incident{Host: "x", Findings: []Finding{{Fact: fact, Value: 2, Reference: 1}}}
		assert.NotRegexp(t, `[{|}$]`, i.tell(present)+i.tell(past), fact)
		assert.NotRegexp(t, `\b(is|are|has|runs|waits?|takes?|look|shows?|spend)\b`, i.tell(past), fact)
	}
}
