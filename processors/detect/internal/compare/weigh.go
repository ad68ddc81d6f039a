package compare

import (
	"math"

	"laggard/processors/detect/internal/model"
	"laggard/processors/detect/internal/track"
)

const (
	// stamp is the coarsest step of a log's times, in seconds.
	stamp = 1
	// jvmStart is about the least time in which a new JVM sends its first report.
	jvmStart = 5
)

// item is one attempt, set against the reference. All are seconds.
type item struct {
	*track.Attempt
	seconds, work float64
	// Of the excess over work, these are the executor's, and what more data cannot explain.
	excused, proven float64
	collecting      float64 // the part of excused that is garbage collection
}

// doubted returns the part of its excess that may only be more data.
func (it *item) doubted() float64 { return max(it.seconds-it.excused-it.proven-it.work, 0) }

// itemize sets each attempt of a wave that tells anything against the reference.
func (c *Comparer) itemize(w *wave, r *reference, v *spread, reuses bool) {
	own := c.typicalOf(w)
	c.items = c.items[:0]
	for _, a := range w.Attempts {
		if r.hosts == 0 || a.Status == track.Void {
			continue
		}
		it := item{Attempt: a, seconds: max(a.Seconds(), shortest), work: c.work(a, own, r.time+v.mean)}
		// An unfinished attempt tells only that it needs at least so long.
		if a.Status != track.Done {
			if it.seconds -= stamp; it.seconds <= it.work {
				continue
			}
		}
		if excess := it.seconds - it.work; excess > 0 {
			collecting, warmUp := excuses(&it, r, reuses)
			it.collecting, it.excused = min(collecting, excess), min(collecting+warmUp, excess)
			it.proven = min(max(proven(&it, r), 0), excess-it.excused)
		}
		c.items = append(c.items, it)
	}
}

// work returns the seconds that a sound peer would have needed for an attempt,
// given the log of those for its wave's typical one.
func (c *Comparer) work(a *track.Attempt, own *typical, typical float64) float64 {
	work := math.Exp(typical + c.slopes.scale(math.Log(a.Concurrency())-float64(own.Concurrency)))
	if a.Input > 0 && own.Input > 0 {
		work *= max(float64(a.Input)/math.Exp(float64(own.Input)), 1)
	}
	return max(work, float64(a.Beaten))
}

// excuses returns the seconds that an attempt's executor may have spent on more
// garbage than its peers, and on warming up. Where every attempt has a new JVM, the
// peers' times include its start.
func excuses(it *item, r *reference, reuses bool) (collecting, warmUp float64) {
	collecting = max(float64(it.GC)*it.seconds-r.gc*(1-float64(it.GC))*it.seconds/max(1-r.gc, shortest), 0)
	if (it.Cold || it.Warming) && reuses {
		warmUp = r.warmUp
	}
	return collecting, warmUp
}

// proven returns the part of a long attempt's excess that more data cannot explain.
func proven(it *item, r *reference) (excess float64) {
	if it.Beaten > 0 { // its work is that of the very same task
		return it.seconds - it.work
	}
	if it.CPU > 0 && r.cpu > 0 { // its CPU time says how big it was
		excess = it.seconds - it.work*max(float64(it.CPU)/r.cpu, 1)
	}
	if r.startUp >= jvmStart && it.Waited == 0 { // a JVM's start takes as long whatever the task
		startUp := float64(it.StartUp)
		if startUp == 0 && it.Status != track.Done {
			startUp = it.seconds
		}
		excess = max(excess, it.work*((startUp-stamp)/r.startUp-1))
	}
	return excess
}

// tally sums the items of a wave.
func (c *Comparer) tally(s *stage, w *wave, r *reference, v *spread, end float64) model.Tally {
	if len(c.items) == 0 {
		return model.Tally{}
	}
	var seconds, work, excused, long, doubted, unsized, squares float64
	var unfinishedSeconds, unfinishedWork float64
	for i := range c.items {
		it := &c.items[i]
		excess := it.seconds - it.excused - it.work
		seconds, work, excused, squares = seconds+it.seconds, work+it.work, excused+it.excused, squares+square(excess)
		if excess > 0 {
			long, doubted = long+excess, doubted+it.doubted()
		}
		if it.Status != track.Done {
			unfinishedSeconds, unfinishedWork = unfinishedSeconds+it.seconds, unfinishedWork+it.work
		}
		if it.Status == track.Running && it.Input == 0 && r.sized {
			unsized += it.doubted()
		}
	}
	attempts, sd := float64(len(c.items)), v.sd
	if sd *= math.Sqrt(max(v.attempts/attempts, 1)); long > 0 {
		// The stage's spread is at equal input, and most logs tell an attempt's only at its end.
		sd = c.Model.Luck + ((sd-c.Model.Luck)*doubted+max(c.Model.FirstSpread-sd, 0)*unsized)/long
	}
	variance := square(sd*(seconds-excused)) * (1 + 1/float64(r.waves)) // the reference has an error too
	stretches, _ := c.stretches(w.Before.Stretch)
	skew := max(
		stretches/square(c.skewScore),
		square(doubted/v.surprise(math.Log((seconds-excused)/work)+v.mean)),
	)
	t := model.Tally{
		Start: w.Start, End: end, Duration: float32(end - w.Start), Waves: 1, Attempts: float32(attempts), Peers: int32(r.hosts),
		Seconds: float32(seconds), Work: float32(work), Excused: float32(excused), Squares: float32(squares), Skew: float32(skew),
		Variance: float32(variance), PerFreedom: float32(variance / (v.waves + c.Model.SpreadWaves)),
		UnfinishedSeconds: float32(unfinishedSeconds), UnfinishedWork: float32(unfinishedWork),
	}
	if s.Reduce {
		t.PulledSeconds, t.PulledWork = t.Seconds, t.Work
	}
	return t
}

// timed lists the items for an audit.
func (c *Comparer) timed(all []model.Timed) []model.Timed {
	for i := range c.items {
		it := &c.items[i]
		all = append(all, model.Timed{
			ID: it.ID(c.word.Job), Start: it.Since, Seconds: it.Seconds(), Usual: it.work,
			Collecting: it.collecting, WarmUp: it.excused - it.collecting, Outcome: it.Outcome(), Beaten: it.Beaten > 0,
		})
	}
	return all
}

func square(x float64) float64 { return x * x }
