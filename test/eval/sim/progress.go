package sim

import (
	"math"
	"time"

	"laggard/topics"
)

func (w *world) reportEvery() time.Duration {
	if w.Cluster.Hadoop2 {
		return reportEvery2
	}
	return reportEvery3
}

// progress is what a would report now. It is false while its JVM is starting.
func (w *world) progress(a *attempt) (float64, bool) {
	j, n := a.task.stage.job, a.node
	if a.waiting {
		return 0.9 * shuffleShare * j.maps.share(), (w.now - a.start).Seconds() > a.boot*n.slow
	}
	done := a.done + a.gain((w.now-n.settledAt).Seconds()*n.healthyRate)
	if done <= a.boot {
		return 0, false
	}
	share := min(1, (done-a.boot)/(a.work-a.boot))
	if a.task.stage.reduce {
		return share, true
	}
	return math.Pow(share, j.bend), true
}

// startReports logs a's progress as its version of Hadoop would.
func (w *world) startReports(a *attempt) {
	var (
		logged   = -1.0
		loggedAt time.Duration
		tick     func()
	)
	tick = func() {
		if a.ended {
			return
		}
		w.after(w.reportEvery(), tick)
		p, ok := w.progress(a)
		switch {
		case !ok || math.IsInf(a.node.slow, 1):
			return
		case w.Cluster.Hadoop2:
		case logged < 0 && !a.waiting && !a.task.stage.reduce:
			p = 0 // in the lab a map's first line says 0.0, however late it comes
		case p-logged < logGain3 && w.now-loggedAt < logSilence3:
			return
		}
		logged, loggedAt = p, w.now
		w.report(a, p)
	}
	w.after(seconds(a.boot)+w.reportEvery()/2, tick)
}

// report logs a line of progress. The parser passes on at most one in a window.
func (w *world) report(a *attempt, progress float64) {
	if !w.Work.Format.progress() {
		return
	}
	a.identity.Progress = math.Round(progress*1e6) / 1e6 // a Java float holds no more
	if w.everyLine || w.now >= a.quietUntil {
		a.quietUntil = w.now + topics.Window
		e := a.identity
		e.Executor = ""
		w.emit(e, topics.Progress)
	}
}
