package window

import (
	"cmp"
	"slices"
	"strings"

	"laggard/topics"
)

// canonical sorts events and drops their duplicates.
func canonical(parts [][]topics.TaskEvent) []topics.TaskEvent {
	// Events are big, so small keys are sorted and each event is moved once.
	type key struct {
		moment int64
		event  *topics.TaskEvent
	}
	count := 0
	for _, events := range parts {
		count += len(events)
	}
	keys := make([]key, 0, count)
	for _, events := range parts {
		for i := range events {
			// Topics carry milliseconds, so finer stamps must not decide the order.
			e := &events[i]
			keys = append(keys, key{e.Time.UnixMilli()*int64(len(life)) + int64(slices.Index(life, e.Action)), e})
		}
	}
	compare := func(a, b key) int {
		if a.moment != b.moment {
			return cmp.Compare(a.moment, b.moment)
		}
		return byName(a.event, b.event)
	}
	slices.SortFunc(keys, compare)
	keys = slices.CompactFunc(keys, func(a, b key) bool { return compare(a, b) == 0 })
	sorted := make([]topics.TaskEvent, len(keys))
	for i, k := range keys {
		sorted[i] = *k.event
	}
	return sorted
}

func byName(a, b *topics.TaskEvent) int {
	if c := strings.Compare(a.Attempt, b.Attempt); c != 0 {
		return c
	}
	return cmp.Or(strings.Compare(a.Job, b.Job), strings.Compare(a.Source, b.Source), strings.Compare(a.Host, b.Host))
}

// life orders actions that share a stamp as an attempt lives through them.
var life = []topics.Action{
	topics.Started, topics.Released, topics.Progress, topics.Failed, topics.Succeeded, topics.Killed,
	topics.NodeLost, topics.Heartbeat, topics.SourceEnded,
}
