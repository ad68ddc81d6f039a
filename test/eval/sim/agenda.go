package sim

import "time"

// step is something due to happen.
type step struct {
	at  time.Duration
	seq uint64 // settles ties, so that runs repeat
	do  func()
}

func (s step) before(t step) bool { return s.at < t.at || s.at == t.at && s.seq < t.seq }

// agenda is a binary heap of steps. container/heap would allocate for each one,
// and a full evaluation takes hundreds of millions.
type agenda struct {
	steps []step
	seq   uint64
}

func (a *agenda) push(at time.Duration, do func()) {
	a.seq++
	s := step{at, a.seq, do}
	a.steps = append(a.steps, s)
	i := len(a.steps) - 1
	for ; i > 0 && s.before(a.steps[(i-1)/2]); i = (i - 1) / 2 {
		a.steps[i] = a.steps[(i-1)/2]
	}
	a.steps[i] = s
}

func (a *agenda) pop() step {
	n := len(a.steps) - 1
	first, last := a.steps[0], a.steps[n]
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && a.steps[child+1].before(a.steps[child]) {
			child++
		}
		if !a.steps[child].before(last) {
			break
		}
		a.steps[i], i = a.steps[child], child
	}
	a.steps[i] = last
	a.steps = a.steps[:n]
	return first
}
