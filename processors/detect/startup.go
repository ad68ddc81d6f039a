package detect

import "slices"

// start is what an attempt's time to its first report says. That time goes to
// starting a JVM, whatever the task's size, so it tells a slow node from a big task.
type start uint8

const (
	untold start = iota // the format has no such reports, or it is in between
	prompt
	late
)

const (
	// leastStartUp is about the least that a JVM needs. A quicker report shows
	// only that the task began in one that was running already.
	leastStartUp = 5.0
	// Start-ups are prompt or late by these ratios to the peers' median.
	promptWithin, lateFrom = 1.2, 1.35
)

// weight is how far a long attempt's start-up bears out its length.
func (s start) weight() float64 { return [...]float64{untold: 1, prompt: 0.7, late: 1.25}[s] }

// startOf sets a's start-up against the chosen peers'. If it is late, it also
// counts those that were not prompt either, and took longer than limit.
func (c *cohort) startOf(a *attempt, limit float64) (began start, alike float64) {
	usual := c.usualStartUp(0)
	switch {
	case len(c.timings) < minPeers || usual < leastStartUp:
		return untold, 0
	case a.StartUp > 0 && a.StartUp < usual*promptWithin:
		return prompt, 0
	}
	// Reports come on a timer, so an emptier node is not sure to send its first sooner.
	if overdue := c.usualStartUp(1) * lateFrom; a.StartUp <= overdue && (a.StartUp > 0 || a.Status == done || a.Elapsed <= overdue) {
		return untold, 0
	}
	for _, p := range c.chosen {
		if p.seconds > limit && (p.StartUp == 0 || p.StartUp*p.crowding > usual*promptWithin) {
			alike++
		}
	}
	return late, alike
}

// usualStartUp is the chosen peers' median, each scaled by its crowding or by least.
func (c *cohort) usualStartUp(least float64) float64 {
	c.timings = c.timings[:0]
	for _, p := range c.chosen {
		if p.StartUp > 0 {
			c.timings = append(c.timings, timingOf(p.StartUp*max(p.crowding, least), true))
		}
	}
	usual, _ := newCurve(c.timings).quantile(0.5)
	return usual
}

// leads reports whether a's node had finished nothing of ordinary length in its
// stage before it. The biggest splits are launched first, on the node that
// holds their file, so such attempts may all be long for one innocent reason.
func (a *attempt) leads() bool {
	return !slices.ContainsFunc(a.node.recent, func(other *attempt) bool {
		ordinary := other.Status == done && other.Cmp.Peers > 0 && other.Cmp.Behind < gross/2
		return ordinary && other.class == a.class && other.Since+other.Elapsed <= a.Since
	})
}
