package sim

import (
	"fmt"
	"math"
	"slices"
	"time"

	"laggard/topics"
)

// job is a MapReduce job, with the state that its ApplicationMaster keeps.
type job struct {
	id            string // "<cluster stamp>_<number>", as in all of its names
	identity      topics.TaskEvent
	maps, reduces stage
	local         map[*node][]*task

	slowStart, boot, bend, firstWave float64
	doomed, ended                    bool

	failures    map[*node]int
	blacklisted int
	speculateAt time.Duration
}

func (j *job) running() int { return len(j.maps.running) + len(j.reduces.running) }

// stage is a job's maps or its reduces.
type stage struct {
	job     *job
	reduce  bool
	tasks   []task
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
	d, work := w.dice, w.Work
	w.submitted++
	id := fmt.Sprintf("%d_%04d", w.epoch.UnixMilli(), w.submitted)
	length := work.MapSeconds * d.scale(span{1 / work.Unlike, work.Unlike})
	j := &job{
		id: id, identity: topics.TaskEvent{Source: "appattempt_" + id + "_000001", Job: "application_" + id},
		slowStart: work.SlowStart, boot: min(d.within(bootSeconds), maxBootShare*length),
		bend: d.within(progressBend), firstWave: d.within(firstWave), doomed: d.chance(work.Doomed),
		local: map[*node][]*task{}, failures: map[*node]int{},
	}
	slots := float64(w.capacity) / float64(work.Jobs)
	maps := max(2, int(slots*work.Waves*d.scale(span{0.5, 2})))
	reduces, reduceLength := int(math.Ceil(slots*work.Reduces)), work.ReduceMaps
	if reduceLength == 0 {
		reduces, reduceLength = int(math.Ceil(slots*work.Reduces*d.within(span{0, 2}))), d.scale(reduceMaps)
	}
	j.maps, j.reduces = stage{job: j}, stage{job: j, reduce: true}
	w.fill(&j.maps, maps, length)
	w.fill(&j.reduces, reduces, length*reduceLength)
	w.jobs = append(w.jobs, j)
	if w.submit != nil {
		w.submit(j, w.time())
	}
	w.watch(j)
}

// fill makes a stage's tasks. Their spread is partly in the data, which a second
// attempt meets again, and partly luck, which launch adds.
func (w *world) fill(s *stage, count int, length float64) {
	d, spread := w.dice, w.dice.scale(mapSpread)
	s.tasks = make([]task, count)
	for i := count - 1; i >= 0; i-- {
		t := &s.tasks[i]
		*t = task{stage: s, index: i, work: length * d.noise(spread)}
		if w.Work.HeavyTail {
			t.work *= min(30, math.Pow(1-d.Float64(), -1/2.0))
		}
		if !s.reduce && d.chance(0.05) {
			t.work *= d.within(span{0.3, 1}) // a file's last block
		}
		t.enqueue()
	}
	local := w.Work.Locality && !s.reduce
	for left := int(w.Work.Skew*float64(count) + d.Float64()); left > 0; {
		blocks, size, home := 1, d.scale(span{2, 8}), pick(d, w.nodes...)
		if local {
			blocks = 2 + d.IntN(5)
		}
		first := d.IntN(count)
		for i := first; i < min(count, first+blocks); i++ {
			s.tasks[i].work = length * size * d.noise(spread)
			if local {
				s.job.local[home] = append(s.job.local[home], &s.tasks[i])
			}
		}
		left -= blocks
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
