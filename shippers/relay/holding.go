package relay

import (
	"slices"
	"time"
)

// An origin is when a record reached Kafka, and where it is in the relay topic.
type origin struct {
	arrived time.Time
	offset  int64
}

// A holding keeps records until nothing that belongs before them can still come.
type holding[R any] struct {
	held  []held[R]
	heard time.Time // the latest arrival
}

type held[R any] struct {
	origin
	record R
}

func (h *holding[R]) add(r R, from origin) {
	h.held = append(h.held, held[R]{from, r})
	if from.arrived.After(h.heard) {
		h.heard = from.arrived
	}
}

// release returns, in order, the records that arrived by due, those that belong
// before them, and those that go along with the last of them.
func (h *holding[R]) release(due time.Time, compare func(a, b R) int, along func(last, next R) bool) []R {
	isDue := func(r held[R]) bool { return !r.arrived.After(due) }
	if !slices.ContainsFunc(h.held, isDue) {
		return nil
	}
	slices.SortStableFunc(h.held, func(a, b held[R]) int { return compare(a.record, b.record) })
	n := len(h.held)
	for !isDue(h.held[n-1]) {
		n--
	}
	for last := h.held[n-1].record; along != nil && n < len(h.held) && along(last, h.held[n].record); {
		n++
	}
	records := make([]R, n)
	for i := range records {
		records[i] = h.held[i].record
	}
	h.held = slices.Clone(h.held[n:])
	return records
}

// oldest lowers offset to that of the first record held.
func (h *holding[R]) oldest(offset int64) int64 {
	for _, r := range h.held {
		offset = min(offset, r.offset)
	}
	return offset
}
