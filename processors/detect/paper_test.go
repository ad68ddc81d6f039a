package detect

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"laggard/topics"
)

func paperRule(reading Reading) *Detector {
	return New(Config{Method: topics.Paper, PaperScore: reading})
}

func TestSixtySecondsOfReduceBesideTwentySecondMapsCountAsThree(t *testing.T) {
	assert.InDelta(t, 3, logicalCount(0, 60, 20), 1e-9)

	s := newStory()
	s.run("a", 0, 20, try{})
	s.run("a", 25, 60, try{reduce: true})
	d, total := paperRule(StandardError), 0.0
	ends, events := s.windows()
	for i, end := range ends {
		total += d.Judge(end, events[i])[0].Count
	}
	assert.InDelta(t, 1+3, total, 1e-9, "the map, and the reduce as three more")
}

// The figures are from the NIST/SEMATECH e-Handbook of Statistical Methods, 1.3.6.7.2.
func TestThresholdsMatchAPrintedTable(t *testing.T) {
	for freedom, want := range map[int][3]float64{
		1: {6.314, 31.821, 318.313}, 4: {2.132, 3.747, 7.173}, 6: {1.943, 3.143, 5.208},
		10: {1.812, 2.764, 4.143}, 30: {1.697, 2.457, 3.385}, 100: {1.660, 2.364, 3.174},
	} {
		for i, alpha := range []float64{0.05, 0.01, 0.001} {
			assert.InEpsilon(t, want[i], tThreshold(alpha, freedom), 4e-4, "alpha %v, %d degrees of freedom", alpha, freedom)
		}
	}
}

func TestEachReadingOfThePapersScore(t *testing.T) {
	s := newStory()
	for _, host := range []string{"a", "a", "a", "b", "b", "b", "c", "c", "c", "d", "d", "d", "e"} {
		s.run(host, 0, 4, try{})
	}
	ends, events := s.windows()
	for reading, want := range map[Reading]float64{SampleSD: 1.789, PopulationSD: 2, StandardError: 4} {
		verdicts := paperRule(reading).Judge(ends[0], events[0])
		e := verdicts[4]
		assert.InDelta(t, want, e.Score, 1e-3, reading)
		assert.InDelta(t, 2.6, e.Expected, 1e-9)
		assert.Equal(t, want > 2.132, e.State == topics.Slow, reading)
		assert.Equal(t, topics.Healthy, verdicts[0].State, "above the mean is never abnormal")
	}
}
