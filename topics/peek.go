package topics

import (
	"bytes"
	"time"
)

// Peek returns a record's @timestamp and event.action at little cost, for a
// reader that wants few of the records. It checks nothing else. Unless the
// record begins as Laggard writes it, ok is false: decode it then.
func Peek(data []byte) (at time.Time, action Action, ok bool) {
	data, ok = bytes.CutPrefix(data, []byte(`{"@timestamp":`))
	text, data, quoted := cutString(data)
	var s stamp
	if !ok || !quoted || s.UnmarshalText(text) != nil {
		return time.Time{}, "", false
	}
	if data, ok = bytes.CutPrefix(data, []byte(`,"event":{"kind":"event","dataset":"laggard.task","action":`)); ok {
		text, _, _ = cutString(data)
		action = Action(text)
	}
	return s.utc(), action, true
}
