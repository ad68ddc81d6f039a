package detect

import "slices"

// stageKey names attempts whose times can be compared. Those that waited had
// fetched most of their input before their clocks began, so they stand apart.
type stageKey struct {
	Job, Name string
	Waited    bool
}

// stage is the tasks of a job that run the same code.
type stage struct {
	Reduce  bool
	Waited  bool
	Heard   float64
	Classes []*class
	Tally   failureTally
}

// class is a stage's attempts on one group of like nodes.
type class struct {
	Group    string
	Attempts []*attempt // in the order of Seq
	Running  int

	Bounds bounds
	// Pace is, for each step of progress, the share of their time that
	// finished attempts had used when last seen there.
	Pace [steps]struct{ Sum, N float64 }

	stage    *stage
	source   *source
	finished bool       // an attempt did, in this window
	due      []*attempt // to be compared in it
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
	c.Bounds.renew(c.Attempts)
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
