package sim

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"laggard/topics"
)

// job is a MapReduce job, with the state that its ApplicationMaster keeps. A Spark
// application is a job with no reduces, whose maps are the stage at hand.
type job struct {
	id            string // "<cluster stamp>_<number>", as in all of its names
	identity      topics.TaskEvent
	maps, reduces stage
	local         map[*node][]*task

	slowStart, boot, bend, firstWave float64
	cpuShare, gcShare                float64
	doomed, ended                    bool
	launched                         int

	stages, allStages int // Spark's: those begun, and those it has
	executors         map[*node]*executor
	executorsStarted  int

	failures    map[*node]int
	blacklisted int
	speculateAt time.Duration
}

func (j *job) running() int { return len(j.maps.running) + len(j.reduces.running) }

// stage is a job's maps or its reduces.
type stage struct {
	job     *job
	name    string
	reduce  bool
	pulls   bool // its input comes from other nodes
	tasks   []task
	run     int     // see deal; zero if tasks go to any node
	queue   []*task // a stack, which may hold tasks that are no longer queued
	queued  int
	running []*attempt
	done    int
	spent   time.Duration // by the attempts that succeeded
}

func (s *stage) share() float64 { return float64(s.done) / float64(len(s.tasks)) }

func (s *stage) complete() bool { return s.done == len(s.tasks) }

func (s *stage) take() *task {
	for {
		t := s.queue[len(s.queue)-1]
		s.queue = s.queue[:len(s.queue)-1]
		if t.queued {
			t.dequeue()
			return t
		}
	}
}

// task keeps its size whichever node runs it.
type task struct {
	stage           *stage
	index           int
	work            float64 // seconds on a full, healthy node
	bytes           int64
	queued          bool
	tries, failures int
	running         []*attempt
	doneOn, lostOn  *node // where its output is, and where one was lost
}

func (t *task) enqueue() {
	if !t.queued {
		t.queued = true
		t.stage.queued++
		t.stage.queue = append(t.stage.queue, t)
	}
}

func (t *task) dequeue() {
	if t.queued {
		t.queued = false
		t.stage.queued--
	}
}

func (w *world) submitJob() {
	w.submitted++
	id := fmt.Sprintf("%d_%04d", w.epoch.UnixMilli(), w.submitted)
	defer w.pair(id, 0)()
	d, work := w.dice, w.Work
	length := work.MapSeconds * d.scale(span{1 / work.Unlike, work.Unlike})
	j := &job{
		id: id, identity: topics.TaskEvent{Source: "appattempt_" + id + "_000001", Job: "application_" + id},
		slowStart: work.SlowStart, boot: min(d.within(bootSeconds), maxBootShare*length),
		bend: d.within(progressBend), firstWave: d.within(firstWave), doomed: d.chance(work.Doomed),
		local: map[*node][]*task{}, failures: map[*node]int{},
	}
	if work.Format.counters() {
		j.cpuShare, j.gcShare = d.within(cpuShare), d.scale(gcShare)
	}
	if work.Format.spark() {
		j.boot, j.firstWave, j.allStages, j.executors = 0, 1, 3+d.IntN(25), map[*node]*executor{}
		w.nextStage(j)
	} else {
		w.planJob(j, length)
	}
	w.jobs = append(w.jobs, j)
	if w.submit != nil {
		w.submit(j, w.time())
	}
	w.watch(j)
}

// slotsPerJob is a job's fair share.
func (w *world) slotsPerJob() float64 { return float64(w.capacity) / float64(w.Work.Jobs) }

func (w *world) mapCount() int {
	return cmp.Or(w.Work.Maps, max(2, int(w.slotsPerJob()*w.Work.Waves*w.dice.scale(span{0.5, 2}))))
}

// planJob makes the tasks of a MapReduce job whose maps take length seconds.
func (w *world) planJob(j *job, length float64) {
	d, work, maps := w.dice, w.Work, w.mapCount()
	reduces, reduceLength := int(math.Ceil(w.slotsPerJob()*work.Reduces)), work.ReduceMaps
	if reduceLength == 0 {
		reduces, reduceLength = int(math.Ceil(w.slotsPerJob()*work.Reduces*d.within(span{0, 2}))), d.scale(reduceMaps)
	}
	j.maps, j.reduces = stage{job: j, name: "map"}, stage{job: j, name: "reduce", reduce: true, pulls: true}
	w.fill(&j.maps, maps, length)
	w.fill(&j.reduces, reduces, length*reduceLength)
}

// crash kills the oldest job's AM. YARN ends its containers, but no log says so.
func (w *world) crash() {
	if len(w.jobs) > 0 {
		w.muted = true
		w.endJob(w.jobs[0])
		w.muted = false
	}
}

// endJob kills what j still runs, and has its queue submit the next job.
func (w *world) endJob(j *job) {
	j.ended = true
	w.jobs = slices.DeleteFunc(w.jobs, func(other *job) bool { return other == j })
	for _, a := range slices.Concat(j.maps.running, j.reduces.running) {
		w.end(a, topics.Killed, "")
	}
	w.emit(j.identity, topics.SourceEnded)
	if w.now >= w.Length {
		w.queues--
		return
	}
	w.after(seconds(w.dice.within(span{5, 20})), w.submitJob)
}
