package relay

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"laggard/shippers/logs"
	"laggard/topics"
)

const syslogPath = "/yarn/logs/application_1_0001/container_1_0001_01_000001/syslog"

// recording is the AM log of a real run in which worker2 was slowed.
func recording(t *testing.T) string {
	t.Helper()
	return gunzip(t, "../testdata/syslog.gz")
}

func gunzip(t *testing.T, path string) string {
	t.Helper()
	packed, err := os.Open(path)
	require.NoError(t, err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	require.NoError(t, err)
	text, err := io.ReadAll(unpacked)
	require.NoError(t, err)
	return string(text)
}

// parsed is what the shipper makes of a log.
func parsed(log string) (events []topics.TaskEvent) {
	parser := logs.NewParser(time.UTC)
	for text := range strings.SplitSeq(log, "\n") {
		events = append(events, parser.Line([]byte(text))...)
	}
	return events
}

func withoutHeartbeats(events []topics.TaskEvent) []topics.TaskEvent {
	return slices.DeleteFunc(slices.Clone(events), func(e topics.TaskEvent) bool { return e.Action == topics.Heartbeat })
}

// A shape writes a message as one product does. Its arguments are JSON already.
type shape func(read, path, message string, offset int) string

func filebeat8(read, path, message string, offset int) string {
	return fmt.Sprintf(`{"@timestamp":%s,"@metadata":{"beat":"filebeat"},"host":{"name":"W1"},"agent":{"type":"filebeat"},`+
		`"log":{"offset":%d,"file":{"path":%s,"inode":"7"}},"input":{"type":"filestream"},"message":%s}`, read, offset, path, message)
}

func filebeat5(read, path, message string, offset int) string {
	return fmt.Sprintf(`{"@timestamp":%s,"beat":{"hostname":"w1","name":"w1"},"source":%s,"offset":%d,"type":"log","message":%s}`, read, path, offset, message)
}

func logstash8(read, path, message string, _ int) string {
	return fmt.Sprintf(`{"@timestamp":%s,"@version":"1","host":{"name":"w1"},"log":{"file":{"path":%s}},"event":{"original":%s},"message":%[3]s}`, read, path, message)
}

func logstash7(read, path, message string, _ int) string {
	return fmt.Sprintf(`{"@timestamp":%s,"@version":"1","host":"w1","path":%s,"message":%s}`, read, path, message)
}

func dotted(read, path, message string, offset int) string {
	return fmt.Sprintf(`{"@timestamp":%s,"host.name":"w1","log.file.path":%s,"log.offset":%d,"source":{"ip":"192.0.2.1"},"message":%s}`, read, path, offset, message)
}

func grokAppended(read, path, message string, _ int) string {
	return fmt.Sprintf(`{"@timestamp":%s,"host":"w1","path":%s,"message":[%s,"its tail"]}`, read, path, message)
}

func grokOverwritten(read, path, message string, _ int) string {
	return fmt.Sprintf(`{"@timestamp":%s,"host":{"name":"w1"},"log":{"file":{"path":%s},"level":"INFO"},"event":{"original":%s},"message":"its tail"}`, read, path, message)
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

// shipped cuts a log into records of perRecord lines each.
func shipped(log, path string, as shape, perRecord int) (values []string) {
	offset, read := 0, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for lines := range slices.Chunk(slices.Collect(strings.Lines(log)), perRecord) {
		message := strings.Join(lines, "")
		read = read.Add(time.Microsecond)
		values = append(values, as(quoted(read.Format(time.RFC3339Nano)), quoted(path), quoted(strings.TrimSuffix(message, "\n")), offset))
		offset += len(message)
	}
	return values
}

const (
	partitions = 3
	disorder   = 5 * time.Second
)

// A pipe is the relay topic and an assembler that reads it, with a clock that the test moves.
type pipe struct {
	*testing.T
	now       time.Time
	topic     []batch
	assembler *assembler
	outputs   []output // one for each batch
	resumes   []int64  // what would be committed after each
}

func newPipe(t *testing.T) *pipe {
	t.Helper()
	return &pipe{T: t, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), assembler: newAssembler(time.UTC, disorder)}
}

// fetch gathers what one partition has received by now.
func (p *pipe) fetch(input, partition int, values ...string) {
	whole := batch{progress: progress{Input: input, Partition: partition, Partitions: partitions, Through: p.now}}
	for _, value := range values {
		require.NoError(p, whole.add([]byte(value)))
	}
	for _, part := range whole.split() {
		encoded, err := part.encode()
		require.NoError(p, err)
		require.Less(p, len(encoded), 1<<20)
		b, err := decodeBatch(encoded)
		require.NoError(p, err)
		p.outputs = append(p.outputs, p.assembler.add(b, int64(len(p.topic))))
		p.topic = append(p.topic, b)
		p.resumes = append(p.resumes, p.assembler.resumeAt(int64(len(p.topic))))
	}
}

// pass moves the clock, and has every partition say so.
func (p *pipe) pass(d time.Duration) {
	p.now = p.now.Add(d)
	for partition := range partitions {
		p.fetch(linesInput, partition)
		p.fetch(metricsInput, partition)
	}
}

// play sends a hundred records a second, dealt out over the partitions in turn.
func (p *pipe) play(values []string) output {
	for some := range slices.Chunk(values, 30) {
		var dealt [partitions][]string
		for i, value := range some {
			dealt[i%partitions] = append(dealt[i%partitions], value)
		}
		for partition, share := range dealt {
			p.fetch(linesInput, partition, share...)
		}
		p.pass(300 * time.Millisecond)
	}
	p.pass(disorder)
	return joined(p.outputs)
}

func joined(outputs []output) (all output) {
	for _, out := range outputs {
		all.events, all.samples, all.late = append(all.events, out.events...), append(all.samples, out.samples...), all.late+out.late
	}
	return all
}
