package sim

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"laggard/topics"
)

// jitter is a gauge's lognormal noise. A full evaluation draws it a billion times, so it has a table.
type jitter struct {
	sd        float64
	quantiles [1024]float64
}

var steady, slight, wide = newJitter(0.03), newJitter(0.04), newJitter(0.3)

func newJitter(sd float64) *jitter {
	j := &jitter{sd: sd}
	for i := range j.quantiles {
		j.quantiles[i] = math.Exp(sd * distuv.UnitNormal.Quantile((float64(i)+0.5)/float64(len(j.quantiles))))
	}
	return j
}

// exact is set for the benchmarks, which measure their samples' bytes. Those take
// the slow way: fresh noise, rounded as a shipper rounds.
func (s *sampler) exact() bool { return s.Work.Format == Bare }

func (s *sampler) noise(j *jitter) float64 {
	if s.exact() {
		return s.dice.noise(j.sd)
	}
	return j.quantiles[s.dice.IntN(len(j.quantiles))]
}

func (s *sampler) gauge(v float64) topics.Gauge {
	if s.exact() {
		return topics.Measured(v)
	}
	return topics.Known(v)
}

func (s *sampler) share(v float64) topics.Gauge { return s.gauge(min(1, v*s.noise(slight))) }

func (s *sampler) about(v float64) topics.Gauge { return s.gauge(v * s.noise(wide)) }

func (s *sampler) rough(v float64) topics.Gauge { return s.gauge(min(1, s.about(v).Value)) }
