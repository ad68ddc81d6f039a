package relay

import (
	"fmt"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

func TestLinesAreOnTimeAndInOrderAroundTheRepeatedHour(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	autumn := time.Date(2026, 10, 25, 1, 0, 0, 0, time.UTC)
	for _, from := range []time.Duration{-30 * time.Minute, -10 * time.Second, 30 * time.Minute, time.Hour - 10*time.Second} {
		for _, as := range []shape{filebeat8, logstash8} {
			p := newPipe(t)
			p.now, p.assembler = autumn.Add(from), newAssembler(berlin, disorder)
			var want, got []time.Time
			offset := 0
			for task := range 20 {
				id := fmt.Sprintf("attempt_1_0001_m_%d_0", task)
				for _, message := range []string{"TaskAttempt: [" + id + "] using containerId: [c on NM: [a:1]", id + " TaskAttempt Transitioned from ASSIGNED to RUNNING"} {
					text := p.now.In(berlin).Format("2006-01-02 15:04:05,000") + " INFO [main] a.TaskAttemptImpl: " + message
					p.fetch(linesInput, 0, as(quoted(p.now.Format(time.RFC3339)), quoted(syslogPath), quoted(text), offset))
					offset += len(text)
				}
				want = append(want, p.now)
				p.pass(time.Second)
			}
			p.pass(disorder)
			out := joined(p.outputs)
			for _, e := range out.events {
				if e.Action == topics.Started {
					got = append(got, e.Time)
				}
			}
			assert.Equal(t, want, got, from)
			assert.Zero(t, out.late, from)
		}
	}
}
