package archive

import (
	"iter"
	"path"
	"slices"
	"strings"
	"time"

	"laggard/topics"
)

// sampleLead is more than a window looks back for its samples.
const sampleLead = time.Minute

// Span is the time to read. Either end may be zero, and is then open.
type Span struct{ Since, Until time.Time }

// clip reports whether an event is kept. An attempt that began before the span is left out
// whole, and one that outlasts it stays running.
func (s Span) clip(e *topics.TaskEvent) bool {
	if !s.Until.IsZero() && !e.Time.Before(s.Until) {
		e.Time = s.Until
		return e.Action == topics.SourceEnded
	}
	return !e.Time.Before(s.Since) && (e.Start.IsZero() || !e.Start.Before(s.Since))
}

// dropOlder takes out the logs that were finished before the span, and returns how many. HDFS
// moves a file's time only when it is closed, so Spark's mark of a log in progress overrules it.
func (s Span) dropOlder(logs [][]file) ([][]file, int) {
	running := map[string]bool{} // by the folder of a rolling log
	logs = slices.DeleteFunc(logs, func(log []file) bool {
		dir, name := path.Split(log[0].path)
		isMark := strings.HasPrefix(name, "appstatus_") && log[0].size == 0
		running[dir] = running[dir] || isMark && strings.HasSuffix(name, ".inprogress")
		return isMark && !log[0].named
	})
	before := len(logs)
	logs = slices.DeleteFunc(logs, func(log []file) bool {
		return !slices.ContainsFunc(log, func(f file) bool {
			dir, name := path.Split(f.path)
			return f.named || !f.changed.Before(s.Since) || running[dir] || strings.HasSuffix(name, ".inprogress")
		})
	})
	return logs, before - len(logs)
}

// Samples leaves out the samples that cannot bear on the span.
func (s Span) Samples(all iter.Seq2[topics.Sample, error]) iter.Seq2[topics.Sample, error] {
	return func(yield func(topics.Sample, error) bool) {
		for sample, err := range all {
			outside := sample.Time.Add(sampleLead).Before(s.Since) || !s.Until.IsZero() && !sample.Time.Before(s.Until)
			if (err != nil || !outside) && !yield(sample, err) {
				return
			}
		}
	}
}
