// Package window sorts task events into windows of event time, and decides when
// a window is complete. It reads no clock: every time comes with the input.
package window

import (
	"time"

	"laggard/topics"
)

// Windows turns the intake's batches into closed windows. Its zero value is
// ready for use.
type Windows struct {
	Inbox     Inbox
	Watermark Watermark
	Queue     Queue
}

// Judge is told what comes of the input. What it is told, and in which order,
// depends only on when each record reached Kafka.
type Judge interface {
	Describe(host string, hardware topics.Hardware)
	// Late takes an event whose window has closed.
	Late(e topics.TaskEvent)
	// Closed takes a window, and the arrival time by which it had closed.
	Closed(w Window, beat time.Time) error
}

// Take takes a batch from any partition of the cluster's tasks or samples.
func (w *Windows) Take(cfg Config, cluster topics.Cluster, batch topics.Batch, judge Judge) error {
	w.Inbox.Take(batch)
	for tick := range w.Inbox.Ticks(cluster.Tasks(), cluster.Samples()) {
		for _, load := range tick.Loads {
			for _, d := range load.Hardware {
				judge.Describe(d.Host, d.Hardware)
			}
			w.Watermark.Observe(cfg, tick.End, load.Events)
			for i := range load.Events {
				if e := &load.Events[i]; !w.Queue.Add(*e) && e.Action != topics.Heartbeat {
					judge.Late(*e)
				}
			}
		}
		for closed := range w.Queue.Close(w.Watermark.Advance(cfg, tick.End)) {
			if err := judge.Closed(closed, tick.End); err != nil {
				return err
			}
		}
		if err := w.Queue.Err(); err != nil {
			return err
		}
	}
	return nil
}
