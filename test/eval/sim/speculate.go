package sim

import "laggard/topics"

// watch does an ApplicationMaster's rounds until its job ends.
func (w *world) watch(j *job) {
	var round func()
	round = func() {
		if j.ended {
			return
		}
		// Waiting reduces must not hold every slot that their own maps need.
		if waiting := j.reduces.running; j.maps.queued > 0 && len(j.maps.running) == 0 && len(waiting) > 0 && w.offered == 0 {
			w.end(waiting[len(waiting)-1], topics.Killed, topics.Preempted)
		}
		if w.now >= j.speculateAt && !w.Work.Format.spark() { // Spark does not, unless it is told to
			if m, r := w.speculate(&j.maps), w.speculate(&j.reduces); m || r {
				j.speculateAt = w.now + speculatePause
			}
		}
		w.dispatch()
		w.after(speculateEvery, round)
	}
	round()
}

// speculate follows MapReduce's DefaultSpeculator: once nothing is queued, it
// copies the one task that a fresh attempt of mean length would beat by most.
func (w *world) speculate(s *stage) bool {
	if s.queued > 0 || s.done == 0 || s.share() < 0.05 {
		return false
	}
	var (
		mean   = s.spent.Seconds() / float64(s.done)
		best   *task
		gain   float64
		racing int
	)
	for _, a := range s.running {
		if len(a.task.running) > 1 {
			racing++
			continue
		}
		elapsed := (w.now - a.start).Seconds()
		p, ok := w.progress(a)
		if !ok || elapsed < a.boot+w.reportEvery().Seconds() {
			continue // it has not reported yet
		}
		if g := elapsed/max(p, 1e-4) - elapsed - mean; g > gain {
			best, gain = a.task, g
		}
	}
	if best == nil || racing/2 >= max(10, len(s.tasks)/100, len(s.running)/10) {
		return false
	}
	best.enqueue()
	return true
}
