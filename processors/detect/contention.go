package detect

import "math"

// contention is how far this cluster's slots share their node: a regression of
// log time on log crowd, over pairs of attempts on one node.
type contention struct{ XX, XY float64 }

func (c *contention) pair(a, other *attempt) {
	const remembered = 200
	x, y := math.Log(a.Crowd/other.Crowd), math.Log(a.Needs/other.Needs)
	if y < min(x, 0)-skewed || y > max(x, 0)+skewed {
		return
	}
	if c.XX > remembered {
		c.XX, c.XY = c.XX/2, c.XY/2
	}
	c.XX, c.XY = c.XX+x*x, c.XY+x*y
}

// power is 1 if two tasks each take twice as long as one alone, and 0 if they
// take no longer. It starts at 1 and errs high, which excuses a busy node.
func (c *contention) power() float64 {
	// The crowd is only roughly known, which flattens the slope.
	const weight, stretch, margin = 1, 1.4, 0.15
	return min(stretch*max((c.XY+weight)/(c.XX+weight), 0)+margin, 1)
}
