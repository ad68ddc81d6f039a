package alert

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// meters are the metrics of one receiver.
type meters struct {
	sent, errors prometheus.Counter
	firing       prometheus.Gauge
}

func newMeters(reg prometheus.Registerer, receiver string) meters {
	with, name := promauto.With(reg), prometheus.Labels{"receiver": receiver}
	return meters{
		with.NewCounter(prometheus.CounterOpts{Name: "laggard_alert_sent_total", Help: "Alerts that the receiver took, keep-alives included.", ConstLabels: name}),
		with.NewCounter(prometheus.CounterOpts{Name: "laggard_alert_errors_total", Help: "Failed tries to bring the receiver up to date.", ConstLabels: name}),
		with.NewGauge(prometheus.GaugeOpts{Name: "laggard_alert_firing", Help: "Alerts that this instance has firing at the receiver.", ConstLabels: name}),
	}
}

func unreadableMeter(reg prometheus.Registerer, sink string) prometheus.Counter {
	return promauto.With(reg).NewCounter(prometheus.CounterOpts{
		Name: "laggard_alert_unreadable_incidents_total", Help: "Records of the incidents topic that could be read only in part, or not at all.",
		ConstLabels: prometheus.Labels{"sink": sink},
	})
}

// count passes on the result of a round.
func (m meters) count(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil {
		m.errors.Inc()
	}
	return err
}
