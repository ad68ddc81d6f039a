package quota

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

func TestPastALimitOnlyNewcomersAreRefusedUntilOthersAreForgotten(t *testing.T) {
	noon := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		most   int
		forget time.Duration
		admit  func(*Quota, string) error
	}{
		"workers": {topics.MaxHosts, 24 * time.Hour, func(q *Quota, n string) error { return q.AdmitEvent(&topics.TaskEvent{Host: n}) }},
		"servers": {topics.MaxHosts, 24 * time.Hour, func(q *Quota, n string) error { return q.AdmitEvent(&topics.TaskEvent{FetchFrom: n}) }},
		"sampled": {topics.MaxHosts, 24 * time.Hour, (*Quota).AdmitSample},
		"jobs":    {topics.MaxJobs, time.Hour, func(q *Quota, n string) error { return q.AdmitEvent(&topics.TaskEvent{Job: n}) }},
		"sources": {topics.MaxJobs, time.Hour, func(q *Quota, n string) error { return q.AdmitEvent(&topics.TaskEvent{Source: n}) }},
	} {
		var q Quota
		q.Advance(noon)
		for i := range c.most {
			require.NoError(t, c.admit(&q, strconv.Itoa(i)), name)
		}
		q.Advance(noon.Add(c.forget))
		require.ErrorContains(t, c.admit(&q, "new"), "that is the limit", name)
		require.NoError(t, c.admit(&q, "7"), name)
		q.Advance(noon.Add(c.forget + step))
		assert.NoError(t, c.admit(&q, "new"), name)
	}
}
