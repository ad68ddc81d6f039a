package elastic

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct{ stored, repeated, rejected, errors prometheus.Counter }

func newMetrics(reg prometheus.Registerer) metrics {
	documents := promauto.With(reg).NewCounterVec(prometheus.CounterOpts{
		Name: "laggard_elasticsearch_documents_total",
		Help: "Documents that were stored, were there already (repeated), or went to the dead letters (rejected).",
	}, []string{"result"})
	return metrics{
		stored:   documents.WithLabelValues("stored"),
		repeated: documents.WithLabelValues("repeated"),
		rejected: documents.WithLabelValues("rejected"),
		errors: promauto.With(reg).NewCounter(prometheus.CounterOpts{
			Name: "laggard_elasticsearch_errors_total",
			Help: "Requests that failed in whole or in part, and will be tried again.",
		}),
	}
}

// count passes err on. A request that was cut short by a stop is no error of the server's.
func (m metrics) count(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil {
		m.errors.Inc()
	}
	return err
}
