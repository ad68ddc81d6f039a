package diagnose

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"laggard/internal/tense"
	"laggard/topics"
)

// A new phrase fails here until package tense knows its verb.
func TestEveryClauseHasAPastTense(t *testing.T) {
	clauses := []string{
		symptom(topics.Verdict{Host: "x", State: topics.Lost}, 0),
		symptom(topics.Verdict{Host: "x", State: topics.Slow, Method: topics.Paper}, 0),
		symptom(topics.Verdict{Host: "x", State: topics.Slow, Fallback: true}, 2),
		newRig(func(*topics.Sample) {}).play(topics.Slow)[0].Reason,
	}
	for _, m := range meanings {
		if m.format != nil {
			clauses = append(clauses, fmt.Sprintf(m.phrase, m.format(0.9), m.format(0.1), "sda"))
		}
	}
	hog := []topics.Process{{Name: "dd", CPU: known(0.9), Memory: known(0.9), IORate: known(1e9)}}
	for _, cause := range []topics.Cause{topics.CauseCPU, topics.CauseMemory, topics.CauseIO} {
		clauses = append(clauses, culprit(cause, hog))
	}
	for _, clause := range clauses {
		sentence := joinClauses("x", clause)
		assert.NotEqual(t, sentence, tense.Past(sentence))
		assert.NotRegexp(t, `\b(is|are|has|runs|waits?|look)\b`, tense.Past(sentence))
	}
}
