package detect

import (
	"laggard/processors/detect/internal/model"
	"laggard/topics"
)

// Auditor is shown the default method's evidence, as it is taken. What it is
// given is valid only during the call.
type Auditor interface {
	// Event is called once for each, whether it came in time or late.
	Event(e *topics.TaskEvent)
	Wave(w *Wave)
}

// Wave is the attempts of one stage that ran side by side on a node, each beside
// a sound peer's time. It replaces any earlier one with the same ID.
type Wave struct {
	ID               uint64
	Host, Job, Stage string
	Final            bool
	// Attempts leaves out those that say nothing: the failed, and the unfinished that are not yet late.
	Attempts []Timed
}

// Timed is an attempt in a [Wave].
type Timed = model.Timed

// Audit has the detector show its evidence to these, and to no others.
func (d *Detector) Audit(auditors ...Auditor) {
	if c, ok := d.rule.(*cluster); ok {
		c.auditors = auditors
	}
}

// audit goes by the node's own class, unless that is at fault as a whole or has nothing to compare with.
func (c *cluster) audit(wave *model.Wave, w *worker) {
	c.audited = Wave{ID: wave.ID, Host: wave.Host, Job: wave.Job, Stage: wave.Stage, Final: wave.Final, Attempts: wave.LikeAttempts}
	if ratio, ok := w.Evidence.Standing(len(wave.LikeAttempts) == 0); ok && len(wave.UnlikeAttempts) > 0 {
		c.audited.Attempts = wave.UnlikeAttempts
		for i := range wave.UnlikeAttempts {
			wave.UnlikeAttempts[i].Usual *= ratio
		}
	}
	for _, a := range c.auditors {
		a.Wave(&c.audited)
	}
}
