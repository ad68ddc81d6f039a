package relay

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	records                                 *prometheus.CounterVec
	deadLetters, events, samples, lateLines prometheus.Counter
	runningLogs, heldBytes                  prometheus.Gauge
}

func newMetrics(reg prometheus.Registerer) *metrics {
	with := promauto.With(reg)
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, help string) prometheus.Gauge {
		return with.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	return &metrics{
		records: with.NewCounterVec(prometheus.CounterOpts{
			Name: "laggard_relay_records_total", Help: "Records read from Filebeat, Logstash and Metricbeat.",
		}, []string{"topic"}),
		deadLetters: counter("laggard_relay_dead_letters_total", "Records that could not be read, and were set aside."),
		events:      counter("laggard_relay_events_sent_total", "Task events made of raw lines."),
		samples:     counter("laggard_relay_samples_sent_total", "Samples made of Metricbeat's documents."),
		lateLines:   counter("laggard_relay_late_lines_total", "Lines that came too late to be put in order."),
		runningLogs: gauge("laggard_relay_running_logs", "Logs that are understood and have not ended."),
		heldBytes:   gauge("laggard_relay_held_bytes", "Size of the records that wait to be put in order."),
	}
}

func (m *metrics) sent(out output) {
	m.events.Add(float64(len(out.events)))
	m.samples.Add(float64(len(out.samples)))
	m.lateLines.Add(float64(out.late))
}

func (m *metrics) holding(logs, bytes int) {
	m.runningLogs.Set(float64(logs))
	m.heldBytes.Set(float64(bytes))
}

// occasional lets a warning through once a minute. The metrics count every case.
type occasional struct {
	mu   sync.Mutex
	last time.Time
}

func (o *occasional) due() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Since(o.last) < time.Minute {
		return false
	}
	o.last = time.Now()
	return true
}
