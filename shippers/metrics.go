package shippers

import (
	"math"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"laggard/shippers/follow"
	"laggard/shippers/publish"
)

// register reads the follower's counts from a copy, so that a scrape never
// waits for a hung log disk.
func register(reg prometheus.Registerer, followed *atomic.Pointer[follow.Stats], out *publish.Outbox, b publish.Bus) {
	with := promauto.With(reg)
	counter := func(name, help string, value func() uint64) {
		with.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	gauge := func(name, help string, value func() float64) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
	}
	// These are gauges because an application that is slow to speak moves from one to the other.
	gauge("laggard_shipper_applications_understood", "ApplicationMasters on this node since the start whose log was read.",
		func() float64 { return float64(followed.Load().Understood) })
	gauge("laggard_shipper_applications_not_understood", "ApplicationMasters on this node since the start whose tasks go unwatched.",
		func() float64 { return float64(followed.Load().NotUnderstood) })
	gauge("laggard_shipper_unreadable_folders", "Log folders that cannot be read now.",
		func() float64 { return float64(followed.Load().Unreadable) })
	gauge("laggard_shipper_backlog_events", "Task events read, and not yet acknowledged by Kafka.",
		func() float64 { return float64(out.Stats().Backlog) })
	gauge("laggard_shipper_spool_bytes", "Disk that the backlog takes.",
		func() float64 { return float64(out.Stats().SpooledBytes) })
	gauge("laggard_shipper_clock_offset_seconds", "How far Kafka's clock is ahead of this node's; NaN until the broker has told it.",
		func() float64 {
			if offset, known := b.BrokerOffset(); known {
				return offset.Seconds()
			}
			return math.NaN()
		})
	counter("laggard_shipper_events_sent_total", "Task events that Kafka has acknowledged.",
		func() uint64 { return out.Stats().SentEvents })
	counter("laggard_shipper_samples_sent_total", "Samples that Kafka has acknowledged.",
		func() uint64 { return out.Stats().SentSamples })
	counter("laggard_shipper_dropped_events_total", "Task events given up.",
		func() uint64 { return followed.Load().DroppedEvents + out.Stats().LostEvents })
	counter("laggard_shipper_dropped_samples_total", "Samples given up.",
		func() uint64 { return out.Stats().DroppedSamples })
	counter("laggard_shipper_vanished_logs_total", "Unfinished logs that were deleted while no shipper ran.",
		func() uint64 { return followed.Load().Vanished })
	counter("laggard_shipper_state_failures_total", "Failed writes of the checkpoint or the spool.",
		func() uint64 { return followed.Load().StateFailures })
}
