package sim

import (
	"math"

	"laggard/topics"
)

// hiccup is a healthy node's passing state. It holds back all the node's attempts at once.
type hiccup struct {
	factor float64      // 1 between hiccups
	cause  topics.Cause // what the samples show of it
	drift  float64      // the log of a slowdown that wanders over minutes
}

func (h hiccup) slowdown() float64 { return h.factor * math.Exp(h.drift) }

// calm lets n run until its next hiccup.
func (w *world) calm(n *node) {
	d, share := w.diceFor(n.name, int(w.now)), w.Cluster.Hiccups
	gap := hiccupSeconds.mean() * (1 - share) / share
	w.change(n, d, 1, topics.CauseUnknown)
	w.after(seconds(hiccupRest+max(0, gap-hiccupRest)*d.ExpFloat64()), func() {
		w.change(n, d, d.scale(hiccupFactor), pick(d, topics.CauseCPU, topics.CauseIO, topics.CauseUnknown, topics.CauseUnknown))
		w.after(seconds(d.within(hiccupSeconds)), func() { w.calm(n) })
	})
}

// change begins or ends a hiccup, and moves the drift on by the time since the last change.
func (w *world) change(n *node, d dice, factor float64, cause topics.Cause) {
	w.settle(n)
	kept := math.Exp(-(w.now - n.changedAt).Seconds() / driftSeconds)
	drift := kept*n.hiccup.drift + w.Cluster.Drift*math.Sqrt(1-kept*kept)*d.NormFloat64()
	n.hiccup, n.changedAt = hiccup{factor, cause, drift}, w.now
	n.held = n.hiccup.slowdown()
	w.plan(n)
}
