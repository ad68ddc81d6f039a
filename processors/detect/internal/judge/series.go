package judge

import (
	"math"
	"slices"

	"laggard/processors/detect/internal/model"
)

// A series keeps about so many waves and seconds, in so many bins.
const keptWaves, keptSeconds, bins = 64, 3600, 12

// series is a node's latest waves against one class of peers. The older they are
// the more share a bin, so that its size is fixed.
type series struct {
	Bins []bin `cbor:"1,keyasint,omitempty"` // by start
	// Since is when its node's fault began or ended. What began earlier is no longer evidence.
	Since float64 `cbor:"2,keyasint,omitzero"`
	// Standing holds the sound waves that are older than Bins.
	Standing model.Tally `cbor:"3,keyasint,omitzero"`
}

type bin struct {
	Tally model.Tally `cbor:"1,keyasint"`
	ID    uint64      `cbor:"2,keyasint,omitzero"` // while its job may have more to say
}

func (s *series) put(id uint64, t *model.Tally, final bool) {
	s.Bins = slices.DeleteFunc(s.Bins, func(b bin) bool { return b.ID == id })
	if t.Attempts == 0 || t.Start < s.Since {
		return
	}
	if final {
		id = 0
	}
	at := len(s.Bins)
	for at > 0 && s.Bins[at-1].Tally.Start > t.Start {
		at--
	}
	s.Bins = slices.Insert(s.Bins, at, bin{*t, id})
}

// compact merges the neighbours that are smallest beside all that came after them.
func (s *series) compact(sound bool) {
	for {
		var newer model.Tally
		closed, best, least := 0, -1, float32(math.Inf(1))
		for i := len(s.Bins) - 1; i > 0; i-- {
			b, older := &s.Bins[i], &s.Bins[i-1]
			if b.ID == 0 && older.ID == 0 {
				if closed++; (b.Tally.Waves+older.Tally.Waves)/(newer.Waves+1) < least {
					best, least = i, (b.Tally.Waves+older.Tally.Waves)/(newer.Waves+1)
				}
			}
			newer.Waves, newer.Duration = newer.Waves+b.Tally.Waves, newer.Duration+b.Tally.Duration
		}
		switch {
		case closed < bins:
			return
		case newer.Waves > keptWaves && newer.Duration > keptSeconds && s.Bins[0].ID == 0:
			s.retire(1, sound)
		default:
			s.Bins[best-1].Tally.Add(&s.Bins[best].Tally)
			s.Bins = slices.Delete(s.Bins, best, best+1)
		}
	}
}

// retire drops the oldest n bins. If they are sound, they join the standing ratio.
func (s *series) retire(n int, sound bool) {
	const day = 24 * 3600
	for i := 0; i < n && sound; i++ {
		s.Standing.Add(&s.Bins[i].Tally)
	}
	if s.Standing.Duration > day { // hardware ages, and jobs change
		s.Standing.Halve()
	}
	s.Bins = slices.Delete(s.Bins, 0, n)
}

// cut retires the waves that began before a time, and refuses any more word of them.
func (s *series) cut(at float64, sound bool) {
	n := 0
	for n < len(s.Bins) && s.Bins[n].Tally.Start < at {
		n++
	}
	s.retire(n, sound)
	s.Since = max(s.Since, at)
}
