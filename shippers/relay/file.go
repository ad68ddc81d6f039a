package relay

import (
	"hash/maphash"
	"time"

	"laggard/shippers/logs"
	"laggard/topics"
)

// remembered is how many of a file's latest lines, at least, are known again if
// they come twice.
const remembered = 100_000

// A file is one log being put together.
type file struct {
	waiting       holding[line]
	parser        *logs.Parser // nil once the log has ended or proved foreign
	first         int64        // where its lines begin in the relay topic
	last          line
	seen, earlier map[uint64]struct{}
}

// repeats reports whether l has come before, and remembers it.
func (f *file) repeats(l line, seed maphash.Seed) bool {
	id := maphash.String(seed, l.Text) + uint64(l.Offset)
	_, again := f.seen[id]
	if _, old := f.earlier[id]; again || old {
		return true
	}
	if f.seen == nil || len(f.seen) >= remembered {
		f.earlier, f.seen = f.seen, map[uint64]struct{}{}
	}
	f.seen[id] = struct{}{}
	return false
}

// release parses the lines that are due. A late line is parsed where it falls:
// it may be an attempt's end, and without that the attempt would seem to hang.
func (f *file) release(due time.Time) (events []topics.TaskEvent, late int) {
	for _, l := range f.waiting.release(due, compareLines, nil) {
		if f.last.Text != "" && compareLines(l, f.last) < 0 {
			late++
		} else {
			f.last = l
		}
		events = append(events, f.parser.Line([]byte(l.Text))...)
		if f.parser.Ended() || f.parser.Foreign() {
			*f = file{waiting: holding[line]{heard: f.waiting.heard}}
			break
		}
	}
	return events, late
}
