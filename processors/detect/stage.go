package detect

import (
	"math"
	"slices"
)

// stageKey names attempts whose times can be compared. Those that waited had
// fetched most of their input before their clocks began, so they stand apart.
type stageKey struct {
	Job, Name string
	Waited    bool
}

// stage is the tasks of a job that run the same code.
type stage struct {
	Reduce  bool
	Heard   float64
	Classes []*class
	Tally   failureTally
}

// class is a stage's attempts on one group of like nodes.
type class struct {
	Group    string
	Attempts []*attempt // in the order of Seq
	Running  int

	// Bound is the time past which an attempt is long, and SharedBound the same
	// for its time divided by its crowd. Zero until enough have finished.
	Bound, SharedBound float64
	// Pace is, for each step of progress, the share of their time that
	// finished attempts had used when last seen there.
	Pace [steps]struct{ Sum, N float64 }

	stage    *stage
	source   *source
	finished bool // an attempt did, in this window
}

func (s *stage) class(group string, from *source) *class {
	for _, c := range s.Classes {
		if c.Group == group {
			return c
		}
	}
	c := &class{Group: group, stage: s, source: from}
	s.Classes = append(s.Classes, c)
	return c
}

// learnPace notes how a finished attempt's progress went with its time.
func (c *class) learnPace(a *attempt) {
	if a.Reports == nil {
		return
	}
	for step, elapsed := range a.Reports.Elapsed {
		if elapsed > 0 {
			c.Pace[step].Sum += float64(elapsed) / a.Needs
			c.Pace[step].N++
		}
	}
}

// project estimates an unfinished attempt's whole time, erring low. Progress is
// far from linear in time, so it takes finished attempts to read it.
func (c *class) project(r *reports) float64 {
	pace := c.Pace[r.Step]
	if r.Step == 0 || pace.N < minPeers {
		return 0
	}
	return r.Last / max(pace.Sum/pace.N, float64(r.Step+1)/steps)
}

// settle renews the bounds from the latest finished attempts, and forgets old ones.
func (c *class) settle() {
	const sample = 48
	var wallSpace, sharedSpace [sample]float64
	wall, shared := wallSpace[:0], sharedSpace[:0]
	for _, a := range slices.Backward(c.Attempts) {
		if a.Status == done {
			wall, shared = append(wall, a.Needs), append(shared, a.Needs/a.Crowd)
			if len(wall) == sample {
				break
			}
		}
	}
	if len(wall) >= minPeers {
		c.Bound, c.SharedBound = roughBound(wall), roughBound(shared)
	}

	extra := len(c.Attempts) - 3*c.Running - 4*cohortSize
	if extra > cohortSize {
		c.Attempts = slices.DeleteFunc(c.Attempts, func(a *attempt) bool {
			extra--
			if extra < 0 || a.Status == running {
				return false
			}
			a.class = nil
			return true
		})
	}
}

// roughBound is a time that about nine healthy attempts in ten stay under. It
// reads only the quickest third, which is healthy even when most nodes are not.
func roughBound(times []float64) float64 {
	slices.Sort(times)
	low, third := times[len(times)*15/100], times[len(times)*3/10]
	return third * max(1.3, math.Pow(third/low, 3))
}

// long reports whether an attempt is past its bounds both as a task and as a
// share of its node.
func (c *class) long(a *attempt) bool {
	return c.Bound > 0 && a.Elapsed > c.Bound && a.Elapsed/a.Crowd > c.SharedBound
}
