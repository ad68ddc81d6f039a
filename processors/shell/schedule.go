package shell

import "time"

// schedule spaces checkpoints by what they cost: a small cluster's come often, and
// a big one's take no more than a fiftieth of the processor's time.
type schedule struct {
	last   time.Time
	cost   time.Duration
	wanted bool
}

func (s *schedule) saved(now time.Time, cost time.Duration) { *s = schedule{last: now, cost: cost} }

func (s *schedule) due(now time.Time, urgent bool) bool {
	const usual, longest = 10 * time.Second, 3 * time.Minute
	s.wanted = s.wanted || urgent
	since := now.Sub(s.last)
	return since >= min(50*s.cost, longest) && (s.wanted || since >= usual)
}
