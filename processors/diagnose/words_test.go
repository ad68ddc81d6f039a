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
		symptom(topics.Verdict{Host: "x", State: topics.Lost}),
		symptom(topics.Verdict{Host: "x", State: topics.Failing, Failures: 3}),
		symptom(topics.Verdict{Host: "x", State: topics.Slow, Method: topics.Paper}),
		symptom(topics.Verdict{Host: "x", State: topics.Slow, Slowdown: 2, Fallback: true, Relapses: 1}),
		likePeers, likeBefore,
	}
	for sig := range signalCount {
		clauses = append(clauses, describe(sig, &profile{}, ofPeers, 0.1))
	}
	for _, r := range resources {
		clauses = append(clauses, fmt.Sprintf("dd "+r.phrase, r.format(1)))
	}
	for _, clause := range clauses {
		sentence := joinClauses("x", clause)
		assert.NotEqual(t, sentence, tense.Past(sentence))
		assert.NotRegexp(t, `\b(is|are|has|runs|waits?|look|show)\b`, tense.Past(sentence))
		assert.NotContains(t, sentence, "%!")
	}
}
