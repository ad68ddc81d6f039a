package publish

import (
	"log/slog"
	"sync/atomic"
	"time"

	"laggard/internal/bus"
	"laggard/topics"
)

// A correction stands until it is this far out, so that jitter moves no stamps.
const clockDrift = 2 * time.Second

// A clock brings a wrong node onto the broker's time, which all nodes share.
type clock struct {
	correction atomic.Int64
	learnt     bool
}

func (c *clock) observe(offset time.Duration, log *slog.Logger) {
	c.learnt = true
	was := time.Duration(c.correction.Load())
	now := corrected(was, offset)
	c.correction.Store(int64(now))
	switch now {
	case was:
	case 0:
		log.Info("this node's clock agrees with Kafka's again")
	default:
		log.Warn("this node's clock differs from Kafka's, so its stamps are being corrected; check NTP on both", "correction", now)
	}
}

func (c *clock) correct(events []topics.TaskEvent) {
	correction := time.Duration(c.correction.Load())
	for i := range events {
		e := &events[i]
		e.Time = e.Time.Add(correction)
		if !e.Start.IsZero() {
			e.Start = e.Start.Add(correction)
		}
	}
}

func corrected(was, offset time.Duration) time.Duration {
	switch {
	case was != 0 && (offset-was).Abs() <= clockDrift:
		return was
	case offset.Abs() <= bus.ClockTolerance:
		return 0
	}
	return offset.Round(time.Second)
}
