package host

import (
	"time"

	"laggard/topics"
)

var unknown topics.Gauge

type counter struct{ device, name string }

// A meter remembers each counter from one sample to the next, and forgets
// those of devices that have gone.
type meter struct {
	before, now map[counter]float64
	at          time.Time
	seconds     float64
}

func (m *meter) advance(now time.Time) {
	if m.now == nil {
		m.before, m.now = map[counter]float64{}, map[counter]float64{}
	}
	m.before, m.now = m.now, m.before
	clear(m.now)
	m.at, m.seconds = now, now.Sub(m.at).Seconds()
}

// rate is a counter's growth per second. It is unknown for a counter that is
// new, or that jumped back because it wrapped or its device was reset.
func (m *meter) rate(device, name string, total topics.Gauge) topics.Gauge {
	if !total.Known {
		return unknown
	}
	key := counter{device, name}
	m.now[key] = total.Value
	before, seen := m.before[key]
	if !seen || total.Value < before || m.seconds <= 0 {
		return unknown
	}
	return topics.Measured((total.Value - before) / m.seconds)
}

func count(n uint64) topics.Gauge { return topics.Known(float64(n)) }

func sum(a, b topics.Gauge) topics.Gauge {
	if !a.Known || !b.Known {
		return unknown
	}
	return topics.Known(a.Value + b.Value)
}

func scale(g topics.Gauge, by float64) topics.Gauge {
	g.Value *= by
	return g
}

func ratio(a, b topics.Gauge) topics.Gauge {
	if !a.Known || !b.Known || b.Value <= 0 {
		return unknown
	}
	return topics.Known(a.Value / b.Value)
}

func rounded(g topics.Gauge) topics.Gauge {
	g.Value = topics.Measured(g.Value).Value
	return g
}

// share is a ratio held to 0..1, which counters read a moment apart can miss.
func share(part, whole topics.Gauge) topics.Gauge {
	g := rounded(ratio(part, whole))
	g.Value = min(max(g.Value, 0), 1)
	return g
}

// lower takes an unknown limit as no limit.
func lower(a, b topics.Gauge) topics.Gauge {
	if !a.Known || b.Known && b.Value < a.Value {
		return b
	}
	return a
}
