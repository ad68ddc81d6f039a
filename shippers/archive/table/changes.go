package table

import (
	"fmt"
	"time"

	"laggard/shippers/archive/history"
)

// changes places the rows whose times have no zone and fall where clocks were set.
type changes struct {
	repeated, skipped int // rows
	// open has the attempts that may be of either pass, and how much later the second is.
	open map[*job]map[int]time.Duration
}

// place gives a the shortest duration that its times allow. start and end are their [logs.Reading.Back].
// If a may still be of either pass, it returns how much later the second is.
func (c *changes) place(a *history.Attempt, start, end time.Duration) (open time.Duration) {
	switch {
	case start == 0 && end == 0:
		return 0
	case start < 0 || end < 0:
		c.skipped++
		if end == 0 && !a.End.IsZero() {
			a.End = a.End.Add(-start) // the writer's clock did not jump
		}
		return 0
	case a.Start.IsZero(), a.End.IsZero(), start == end && !a.End.Before(a.Start):
		open = max(start, end)
	case a.End.Before(a.Start):
		a.End = a.End.Add(end)
	case !a.End.Before(a.Start.Add(start)):
		a.Start = a.Start.Add(start)
	}
	c.repeated++
	return open
}

// leaveOpen is told of such an attempt before it is added to j.
func (c *changes) leaveOpen(j *job, back time.Duration) {
	if c.open == nil {
		c.open = map[*job]map[int]time.Duration{}
	}
	if c.open[j] == nil {
		c.open[j] = map[int]time.Duration{}
	}
	c.open[j][len(j.entries)] = back
}

// settle moves each open attempt to the pass that is nearer to its job's other attempts.
func (c *changes) settle(zone *time.Location, warn func(string)) {
	for j, open := range c.open {
		var from, to time.Time
		for i := range j.entries {
			if a := j.unpack(i); open[i] == 0 {
				if from.IsZero() || began(a).Before(from) {
					from = began(a)
				}
				for _, t := range []time.Time{a.Start, a.End} {
					if t.After(to) {
						to = t
					}
				}
			}
		}
		distance := func(t time.Time) time.Duration { return max(from.Sub(t), t.Sub(to), 0) }
		for i, back := range open {
			if a := j.unpack(i); !from.IsZero() && distance(began(a).Add(back)) < distance(began(a)) {
				j.entries[i].postpone(back)
			}
		}
	}
	if c.repeated > 0 {
		warn(fmt.Sprintf("rows in the time that clocks in %s repeated: %d. Each is taken for the shortest that it can be, and the nearest "+
			"to its job's other rows: to be sure, write epoch times or offsets", zone, c.repeated))
	}
	if c.skipped > 0 {
		warn(fmt.Sprintf("rows in the time that clocks in %s skipped: %d. The table was written in another zone: set that one", zone, c.skipped))
	}
}

// began is the end of an attempt that never ran.
func began(a *history.Attempt) time.Time {
	if a.Start.IsZero() {
		return a.End
	}
	return a.Start
}
