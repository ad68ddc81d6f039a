package processors

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"laggard/processors/window"
)

// detectionMetrics count again what a restart repeats. The gauges are zero on
// an instance that stands by, so a cluster's figure is their maximum.
type detectionMetrics struct {
	late, verdicts, refused prometheus.Counter
	// These are Unix milliseconds, or zero. Ages are worked out at each scrape, so that a stall shows.
	beat, oldestOpen atomic.Int64
	now              func() time.Time
}

func newDetectionMetrics(reg prometheus.Registerer) *detectionMetrics {
	with := promauto.With(reg)
	m := &detectionMetrics{
		now: time.Now,
		late: with.NewCounter(prometheus.CounterOpts{
			Name: "laggard_detection_late_events_total", Help: "Task events that came after their window had closed. Those over an hour late are not judged.",
		}),
		refused: with.NewCounter(prometheus.CounterOpts{
			Name: "laggard_detection_dead_letters_total", Help: "Records set aside because the cluster has reached its limit on hosts or jobs.",
		}),
		verdicts: with.NewCounter(prometheus.CounterOpts{Name: "laggard_detection_verdicts_total", Help: "Verdicts published."}),
	}
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "laggard_detection_input_age_seconds", Help: "How long ago the input that detection has got to reached Kafka, on the slowest partition.",
	}, m.age(&m.beat))
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "laggard_detection_watermark_age_seconds", Help: "How long ago the oldest window that is not judged yet ended. It is zero while no job runs.",
	}, m.age(&m.oldestOpen))
	return m
}

func (m *detectionMetrics) age(millis *atomic.Int64) func() float64 {
	return func() float64 {
		if at := millis.Load(); at > 0 {
			return max(m.now().Sub(time.UnixMilli(at)).Seconds(), 0)
		}
		return 0
	}
}

func (m *detectionMetrics) stand(w *window.Windows) {
	m.beat.Store(w.Inbox.Beat.UnixMilli())
	if len(w.Queue.Open) > 0 {
		m.oldestOpen.Store(w.Queue.Open[0].End.UnixMilli())
	} else {
		m.oldestOpen.Store(0)
	}
}

func (m *detectionMetrics) forget() {
	m.beat.Store(0)
	m.oldestOpen.Store(0)
}
