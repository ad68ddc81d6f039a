package web

import "time"

const (
	// columns is the width of the live heat map, and of its charts.
	columns = 180
	// lead is for how many columns samples may run ahead of the verdicts.
	lead = 12
	// A recording has more columns, to zoom into, as far as a file has room for all its nodes' cells.
	mostColumns, mostCells = 2880, 200_000
)

// axis places the columns in event time.
type axis struct {
	From        time.Time `json:"from"`
	StepSeconds float64   `json:"step_seconds"`
	Columns     int       `json:"columns"`
	Folds       []fold    `json:"folds,omitempty"`
}

// fold is idle time that a recording leaves out, before a column.
type fold struct {
	Column  int     `json:"column"`
	Seconds float64 `json:"seconds"`
}

// slot takes the end of an interval, which belongs to the column before it.
func (s *Store) slot(end time.Time) uint32 {
	return uint32(max(end.UnixMilli()-1, 0) / s.step.Milliseconds())
}

// span returns the slots that are kept, from first to before end.
func (s *Store) span() (first, end uint32) {
	if s.newest.IsZero() {
		return 0, 0
	}
	first, end = s.slot(s.oldest), s.slot(s.newest)+1
	if !s.recording() {
		first = end - min(end-first, columns)
	}
	return first, end
}

// shown returns each column's slot.
func (s *Store) shown() (slots []uint32) {
	if s.recording() {
		for _, e := range s.judged {
			slots = append(slots, e.slot)
		}
		return slots
	}
	for slot, end := s.span(); slot < end; slot++ {
		slots = append(slots, slot)
	}
	return slots
}

// outgrown reports whether the columns must get wider.
func (s *Store) outgrown() bool {
	if s.recording() {
		return len(s.judged) > min(max(mostCells/max(len(s.nodes), 1), columns), mostColumns)
	}
	return s.slot(s.newest)-s.slot(s.oldest) >= columns && s.step < s.history/columns
}

func (s *Store) axis(slots []uint32) axis {
	first, _ := s.span()
	a := axis{From: time.UnixMilli(int64(first) * s.step.Milliseconds()).UTC(), StepSeconds: s.step.Seconds(), Columns: len(slots)}
	for i := 1; i < len(slots); i++ {
		if skipped := slots[i] - slots[i-1] - 1; skipped > 0 {
			a.Folds = append(a.Folds, fold{i, float64(skipped) * a.StepSeconds})
		}
	}
	return a
}
