package compare

import "math"

// Contention is how far this cluster's slots share their node: a regression of
// log time on log concurrency, over successive waves on one node. The slope is 1
// if two tasks each take twice as long as one alone, and 0 if they take no longer.
type Contention struct {
	XX float64 `cbor:"1,keyasint"`
	XY float64 `cbor:"2,keyasint"`
}

// point is a wave's part in the regression. It is stored as part of a [typical] is.
type point struct {
	_           struct{} `cbor:"1,keyasint"`
	Exact       bool     `cbor:"2,keyasint,omitzero"`
	Time        float32  `cbor:"3,keyasint,omitzero"`
	Concurrency float32  `cbor:"4,keyasint,omitzero"`
}

func (c *Contention) learn(now, before point) {
	const remembered = 200
	x, y := float64(now.Concurrency-before.Concurrency), float64(now.Time-before.Time)
	// A pair that no slope from 0 to 1 comes near is skew, or a fault.
	if y < min(x, 0)-math.Ln2 || y > max(x, 0)+math.Ln2 || math.Abs(x) < math.Ln2/2 {
		return
	}
	if c.XX > remembered {
		c.XX, c.XY = c.XX/2, c.XY/2
	}
	c.XX, c.XY = c.XX+x*x, c.XY+x*y
}

// slopes is the range that the slope is likely to be in.
type slopes struct{ least, most float64 }

// slopes starts as the whole range, as if from one pair at twice the concurrency.
func (c *Contention) slopes() slopes {
	const prior = math.Ln2 * math.Ln2
	slope, doubt := (c.XY+prior/2)/(c.XX+prior), math.Sqrt(prior/(c.XX+prior))/2
	return slopes{min(max(slope-doubt, 0), 1), min(max(slope+doubt, 0), 1)}
}

// scale returns how much longer, as a log, a task takes at a concurrency that is
// higher by the given log. The doubt goes to the node under test.
func (s slopes) scale(higher float64) float64 {
	if higher > 0 {
		return s.most * higher
	}
	return s.least * higher
}
