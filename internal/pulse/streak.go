package pulse

import "time"

const (
	// A streak is a stall at its fourth miss, of those that are missApart. So a stray burst on an idle cluster is none.
	missesToStall = 4
	missApart     = 20 * time.Second
	// longestGap is room for input that comes in bursts.
	longestGap = 5 * time.Minute
)

// Streak is input that keeps coming to no effect, timed by its arrival. Input that has an effect sets it to its zero value.
type Streak struct {
	stall  Stall
	misses int
	last   time.Time
	gap    time.Duration // before the last
}

// Miss notes input that had no effect. It calls why only if that counts.
func (s *Streak) Miss(at time.Time, why func() Stall) {
	gap := at.Sub(s.last).Abs()
	if gap < missApart {
		return
	}
	if gap > longestGap {
		s.misses = 0
	}
	*s = Streak{why(), s.misses + 1, at, gap}
}

// Stall is zero again a minute after the next miss was due.
func (s *Streak) Stall(now time.Time) Stall {
	if s.misses < missesToStall || now.Sub(s.last) > s.gap+time.Minute {
		return Stall{}
	}
	return s.stall
}
