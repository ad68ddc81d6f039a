package sim

import (
	"slices"
	"strconv"
	"time"

	"laggard/topics"
)

// executor is a Spark application's JVM on one node.
type executor struct {
	id         string
	warmAt     time.Duration // tasks that start sooner wait for it
	lastUsed   time.Duration
	running    int
	collecting float64 // the time that it spends on garbage, per second of work
}

// nextStage replaces a Spark application's finished stage. Stages run one after another.
func (w *world) nextStage(j *job) {
	defer w.pair(j.id, 1+j.stages)()
	d, work := w.dice, w.Work
	j.maps = stage{job: j, name: strconv.Itoa(j.stages), pulls: j.stages > 0 && !work.WholeBlocks && d.chance(0.7)}
	j.stages++
	clear(j.local)
	w.fill(&j.maps, w.mapCount(), work.MapSeconds*d.scale(span{1 / work.Unlike, work.Unlike}))
}

// enlist gives a to its application's executor on its node.
func (w *world) enlist(a *attempt) {
	j, n := a.task.stage.job, a.node
	x := j.executors[n]
	if x == nil || x.running == 0 && w.now-x.lastUsed > executorIdle {
		x = w.startExecutor(j, n)
	}
	x.running++
	a.executor, a.cold, a.collecting = x, max(0, (x.warmAt-w.now).Seconds()), x.collecting*a.work
	a.work += a.cold + a.collecting
}

func (w *world) startExecutor(j *job, n *node) *executor {
	d, work := w.dice, w.Work
	j.executorsStarted++
	x := &executor{id: strconv.Itoa(j.executorsStarted), warmAt: w.now + seconds(work.WarmUp*d.scale(span{0.7, 1.4}))}
	j.executors[n] = x
	if d.chance(work.Collecting) {
		w.after(seconds(d.within(span{0, 120})), func() { x.collecting = d.within(span{1, 3}) })
	}
	if work.ExecutorLife > 0 {
		w.after(seconds(work.ExecutorLife.Seconds()*d.ExpFloat64()), func() { w.killExecutor(j, n, x) })
	}
	return x
}

// killExecutor ends an executor that outgrew its memory. The log does not always say so.
func (w *world) killExecutor(j *job, n *node, x *executor) {
	if j.executors[n] != x {
		return
	}
	delete(j.executors, n)
	why := pick(w.dice, topics.OverMemory, topics.OverMemory, topics.OverMemory, topics.ExecutorLost)
	for _, a := range slices.Clone(n.attempts) {
		if a.executor == x && !a.ended {
			w.fail(a, why)
		}
	}
}
