package relay

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

func TestARecordThatCannotBeReadIsRefusedWithItsCause(t *testing.T) {
	for _, c := range []struct {
		input        int
		value, cause string
	}{
		{linesInput, "2026-01-01T00:00:00.000Z w1 a line in Logstash's plain codec", "codec => json"},
		{linesInput, "", "codec => json"},
		{linesInput, `["a list"]`, "codec => json"},
		{linesInput, `{"path":"/a"}`, "no message"},
		{linesInput, `{"path":"/a","message":7}`, "no message"},
		{linesInput, `{"message":"a line"}`, "no log.file.path"},
		{linesInput, `{"message":"a line","path":"` + strings.Repeat("a", maxName) + `"}`, "the limit is 4096"},
		{metricsInput, `{"message":"a line"}`, "not a Metricbeat document"},
		{metricsInput, `{"system":{"cpu":{}},"host":{"name":"w1"}}`, "no @timestamp"},
		{metricsInput, `{"system":{"cpu":{}},"@timestamp":"2026-01-01T00:00:00Z"}`, "no host.name"},
		{metricsInput, `{"system":{"cpu":{"cores":"many"}}}`, "system.cpu.cores cannot be a string"},
	} {
		b := batch{progress: progress{Input: c.input}}
		require.ErrorContains(t, b.add([]byte(c.value)), c.cause, c.value)
		assert.Zero(t, b.size())
	}
}

func TestHugeLinesAreCutToFitTheRelayTopic(t *testing.T) {
	huge := "2026-01-01 00:00:00,000 INFO plan: " + strings.Repeat("x", 900<<10) + "\n"
	p := newPipe(t)
	p.fetch(linesInput, 0, shipped(strings.Repeat(huge, 5), syslogPath, filebeat8, 1)...)
	require.Len(t, p.topic, 3)
	assert.True(t, p.topic[1].More)
	assert.False(t, p.topic[2].More)
}

// period is one period's documents from a host whose counters have run for so many seconds.
func period(seconds int) (documents []string) {
	at := time.Date(2026, 1, 1, 0, 0, seconds, 0, time.UTC)
	add := func(module, set, format string, figures ...any) {
		at = at.Add(3 * time.Millisecond)
		documents = append(documents, fmt.Sprintf(`{"@timestamp":%q,"host":{"name":"W1"},"metricset":{"name":%q},%q:{%[2]q:%[4]s}}`,
			at.Format(time.RFC3339Nano), set, module, fmt.Sprintf(format, figures...)))
	}
	add("system", "cpu", `{"cores":4,"total":{"pct":3,"norm":{"pct":0.75}},"system":{"pct":1},"iowait":{"pct":0.5},"steal":{"pct":1}}`)
	add("system", "memory", `{"total":1000,"actual":{"used":{"bytes":900,"pct":0.9}},"swap":{"used":{"pct":0.25}}}`)
	add("linux", "memory", `{"swap":{"in":{"pages":%d},"out":{"pages":%[1]d}},"vmstat":{"pgmajfault":%d}}`, seconds, 7*seconds)
	add("linux", "pressure", `{"cpu":{"some":{"10":{"pct":50}}}}`)
	add("linux", "pressure", `{"io":{"some":{"10":{"pct":25}}}}`)
	for _, disk := range []string{"sdb", "sdb1", "dm-0", "nvme0n1p2", "loop3"} {
		add("system", "diskio", `{"name":%q,"io":{"time":%d},"read":{"bytes":%d,"count":%d,"time":%d},"write":{"bytes":0,"count":0,"time":0}}`,
			disk, 500*seconds, 4096*seconds, 10*seconds, 80*seconds)
	}
	add("linux", "iostat", `{"name":"nvme0n1","busy":98,"await":3,"read":{"per_sec":{"bytes":1}},"write":{"per_sec":{"bytes":2}}}`)
	for _, link := range []string{"lo", "eth0", "veth12ab"} {
		add("system", "network", `{"name":%q,"in":{"bytes":%d,"errors":%d},"out":{"bytes":5,"errors":0}}`, link, 100*seconds, seconds)
	}
	add("system", "load", `{"1":0.5}`)
	return documents
}

func TestMetricbeatsDocumentsBecomeOneSampleAPeriod(t *testing.T) {
	p := newPipe(t)
	for seconds := 5; seconds <= 15; seconds += 5 {
		for i, document := range jumbled(period(seconds), 10, 1) {
			p.fetch(metricsInput, i%partitions, document)
			p.pass(50 * time.Millisecond)
		}
		for range 40 {
			p.pass(100 * time.Millisecond)
		}
	}
	p.fetch(metricsInput, 0, period(5)...) // sent again, long after
	p.pass(time.Minute)

	samples, known := joined(p.outputs).samples, topics.Known
	require.Len(t, samples, 3)
	assert.False(t, samples[0].IO.Disks[0].Busy.Known, "one reading of a counter is no rate")
	assert.Equal(t, topics.Sample{
		Time: time.Date(2026, 1, 1, 0, 0, 15, 3e6, time.UTC), Host: "w1",
		Hardware: topics.Hardware{Cores: 4, MemoryBytes: 1000},
		CPU:      topics.CPU{Usage: known(0.5), System: known(0.25), IOWait: known(0.125), Steal: known(0.25), Stall: known(0.5)},
		Memory:   topics.Memory{Used: known(0.9), UsedBytes: known(900), SwapUsed: known(0.25), SwapRate: known(8192), MajorFaults: known(7)},
		IO: topics.IO{Stall: known(0.25), Disks: []topics.Disk{
			{Name: "sdb", Busy: known(0.5), WaitMillis: known(8), ReadRate: known(4096), WriteRate: known(0)},
			{Name: "nvme0n1", Busy: known(0.98), WaitMillis: known(3), ReadRate: known(1), WriteRate: known(2)},
		}},
		Network: topics.Network{Links: []topics.Link{{Name: "eth0", InRate: known(100), OutRate: known(0), ErrorRate: known(1)}}},
	}, samples[2])
}

func FuzzRecords(f *testing.F) {
	const line = "2026-01-01 00:00:00,000 INFO [main] MRAppMaster: Created MRAppMaster for application appattempt_1_0001_000001\n"
	for _, as := range []shape{filebeat8, filebeat5, logstash8, dotted, grokAppended} {
		f.Add([]byte(shipped(line, syslogPath, as, 1)[0]))
	}
	for _, document := range period(1) {
		f.Add([]byte(document))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		_, _ = decodeBatch(value)
		p := newPipe(t)
		for _, input := range []int{linesInput, metricsInput} {
			if trial := (batch{progress: progress{Input: input}}); trial.add(value) == nil {
				p.fetch(input, 0, string(value))
			}
		}
		p.pass(2 * quietSource)
		assert.Empty(t, p.assembler.files)
		assert.Empty(t, p.assembler.nodes)
	})
}
