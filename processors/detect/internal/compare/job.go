// Package compare sets a job's attempts against one another. It groups those
// that ran side by side on a node into waves, and tells each node what its waves
// would have taken a sound peer. It goes by the job's own clock alone, so a job
// that reports late is simply judged late.
package compare

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"laggard/processors/detect/internal/model"
	"laggard/processors/detect/internal/track"
	"laggard/topics"
)

// forgetStage is how long an idle stage is kept, in seconds, in case it has more tasks.
const forgetStage = 15 * 60

// Comparer compares within any number of jobs.
type Comparer struct {
	Model *model.Model
	// Notable is the least slowdown, as a log, that a node needs to hear of at once.
	Notable    float64
	Contention *Contention
	Outliers   *Outliers

	slopes          slopes
	skewScore, now  float64
	round, searches uint64
	// The rest is scratch space.
	peers             []peer
	timings, attempts []timing
	items             []item
	word              model.Wave
	lingering         []*wave
}

// Job is the stages of one source. Its zero value is ready for use.
type Job struct {
	ID     uint64   `cbor:"1,keyasint"` // from which its waves' ids count
	Seq    uint64   `cbor:"2,keyasint"`
	Stages []*stage `cbor:"3,keyasint,omitempty"`
	Wins   []win    `cbor:"4,keyasint,omitempty"` // the latest
	// Died holds when an executor last died on each host.
	Died       map[string]float64 `cbor:"5,keyasint,omitempty"`
	MapSeconds float64            `cbor:"6,keyasint,omitzero"`
	Unplaced   bool               `cbor:"7,keyasint,omitzero"` // a stage in which nothing has run holds a failure
	Swept      float64            `cbor:"8,keyasint,omitzero"` // when its lingering waves were last counted

	byKey map[stageKey]*stage `cbor:"-"`
	// winsOf has Wins by task, or is nil until they are too many to search.
	winsOf map[uint64][]win `cbor:"-"`
}

// Place is a node's place among the others.
type Place struct {
	Class  string `cbor:"1,keyasint"`          // nodes of one class are alike
	Versus string `cbor:"2,keyasint,omitzero"` // another class to compare it with, if there is any
}

func (j *Job) stage(e *topics.TaskEvent, waited bool) *stage {
	key := stageKey{e.Job, e.Stage, waited}
	s := j.byKey[key]
	if s == nil {
		if j.byKey == nil {
			j.byKey = map[stageKey]*stage{}
		}
		s = &stage{Key: key, Reduce: e.Reduce}
		j.byKey[key], j.Stages = s, append(j.Stages, s)
	}
	s.Heard = max(s.Heard, track.Seconds(e))
	return s
}

// Begin adds an attempt, whose clock an event has begun, to its wave.
func (j *Job) Begin(e *topics.TaskEvent, a *track.Attempt, place Place) {
	s := j.stage(e, e.Action == topics.Released)
	l := s.lane(e.Host)
	if l.latest == nil || !l.latest.takes(a.Since) {
		c := s.class(place.Class)
		if c == nil {
			c = &class{Name: place.Class}
			s.Classes = append(s.Classes, c)
		}
		j.Seq++
		l.latest = &wave{Seq: j.Seq, Host: e.Host, Start: a.Since, Versus: place.Versus, lane: l, class: c}
		c.Waves, s.open = append(c.Waves, l.latest), append(s.open, l.latest)
	}
	l.latest.Attempts = append(l.latest.Attempts, a)
	a.CountIn(&l.latest.ends)
}

// End enters an attempt's outcome. The attempt is nil if its clock never began.
func (c *Comparer) End(j *Job, e *topics.TaskEvent, a *track.Attempt, place Place, hung bool, to model.Witness) {
	if a != nil {
		c.race(j, e, a, place.Class)
	}
	j.outcome(c.Model, e, hung, to)
}

// Compare tells nodes of their waves that have ended, or are running long. If the
// job is over, each word is the last, and its stages are dropped.
func (c *Comparer) Compare(j *Job, source *track.Source, over bool, to model.Witness) {
	c.round++
	c.slopes, c.skewScore, c.now = c.Contention.slopes(), c.Outliers.score(c.Model), source.Heard
	c.giveUp(j)
	j.Stages = slices.DeleteFunc(j.Stages, func(s *stage) bool {
		idle := source.Heard-s.Heard > forgetStage
		for _, w := range s.open {
			idle = c.settle(s, w) && idle
		}
		s.open = slices.DeleteFunc(s.open, func(w *wave) bool { return c.assess(j, s, w, source, over || idle, to) })
		s.Failures.release(c.Model, s, over || idle, to)
		s.trim(c.Model)
		if over || idle {
			delete(j.byKey, s.Key)
		}
		return over || idle
	})
	if over {
		j.Wins, j.winsOf = nil, nil
	}
}

// settle notes a wave's end, and reports whether it has ended.
func (c *Comparer) settle(s *stage, w *wave) bool {
	if w.Ended {
		return true
	}
	if s.Usual == 0 && w.ends.Done > 0 {
		first := slices.IndexFunc(w.Attempts, func(a *track.Attempt) bool { return a.Status == track.Done })
		s.Usual = max(w.Attempts[first].Seconds(), shortest)
	}
	if w.Ended = w.ends.All == len(w.Attempts); !w.Ended {
		return false
	}
	if w.Typical = c.median(w.Attempts); w.Typical.Exact {
		now := point{Exact: true, Time: w.Typical.Time, Concurrency: w.Typical.Concurrency}
		if w.lane.Last.Exact && !s.Key.Waited {
			c.Contention.learn(now, w.lane.Last)
		}
		w.lane.Last = now
	}
	return true
}

// assess compares a wave if it is due, and reports whether that was the last word.
func (c *Comparer) assess(j *Job, s *stage, w *wave, source *track.Source, last bool, to model.Witness) bool {
	if !w.Ended && (c.rests(s, w) || (!w.Told && s.Usual == 0)) {
		return false
	}
	longest, end := w.survey()
	if !w.Ended && !w.Told && longest < s.Usual*(1+c.Notable) {
		return false
	}
	if w.lane.Pace.Seq < w.Seq {
		w.Before = w.lane.Pace
	}
	varies := s.spreadFor(c.Model, w.lane)
	like := c.refer(w, w.class, end, varies.sd)
	unlike := c.refer(w, s.class(w.Versus), end, varies.sd)
	peers := &like
	if like.hosts == 0 {
		peers = &unlike
	}
	if peers.hosts > 0 {
		if s.Usual = math.Exp(peers.time); !s.Reduce {
			j.MapSeconds = s.Usual
		}
	}
	c.word.ID, c.word.Host, c.word.MapSeconds = j.ID+w.Seq, w.Host, cmp.Or(j.MapSeconds, s.Usual)
	c.word.Job, c.word.Stage = s.Key.Job, s.Key.Name
	c.itemize(w, &unlike, &varies, source.Reuses)
	c.word.Unlike, c.word.UnlikeAttempts = c.tally(s, w, &unlike, &varies, end), c.timed(c.word.UnlikeAttempts[:0])
	c.itemize(w, &like, &varies, source.Reuses)
	c.word.Like, c.word.LikeAttempts = c.tally(s, w, &like, &varies, end), c.timed(c.word.LikeAttempts[:0])
	level := c.restep(s, w, &like, &varies)

	// A wave that looks slow waits for the peers that began while it ran.
	waited := source.Heard-end > (end-w.Start)/2
	keepsUp := float64(c.word.Like.Seconds) < float64(c.word.Like.Work)*(1+c.Notable)
	c.word.Final = last || w.givenUp || (w.Ended && (!w.Typical.Known || (peers.hosts > 0 && (waited || (keepsUp && like.settled && w.Versus == "")))))
	if telling := c.word.Like.Attempts+c.word.Unlike.Attempts > 0; telling || w.Told {
		w.Told = telling
		to.Wave(&c.word)
	}
	if c.word.Final {
		c.Outliers.learn(c.items, level)
		w.Attempts, w.Before, w.Step, w.Versus, w.Due = nil, pace{}, step{}, "", 0
	}
	return c.word.Final
}

// Relink rebuilds what is not stored, and returns the running attempts by their hosts.
func (j *Job) Relink() iter.Seq2[string, *track.Attempt] {
	j.byKey = map[stageKey]*stage{}
	for _, s := range j.Stages {
		j.byKey[s.Key] = s
		for _, c := range s.Classes {
			for _, w := range c.Waves {
				if w.class, w.lane = c, s.lane(w.Host); w.lane.latest == nil || w.lane.latest.Seq < w.Seq {
					w.lane.latest = w
				}
				if w.Attempts != nil {
					s.open = append(s.open, w)
				}
				w.ends = track.Ends{}
				for _, a := range w.Attempts {
					a.CountIn(&w.ends)
				}
			}
		}
		slices.SortFunc(s.open, func(a, b *wave) int { return cmp.Compare(a.Seq, b.Seq) })
	}
	return j.running
}

func (j *Job) running(yield func(string, *track.Attempt) bool) {
	for _, s := range j.Stages {
		for _, w := range s.open {
			for _, a := range w.Attempts {
				if !ended(a) && !yield(w.Host, a) {
					return
				}
			}
		}
	}
}
