package detect

import "math"

// contention is how far this cluster's slots share their node: a regression of
// log time on log crowd, over pairs of attempts on one node. The slope is 1 if
// two tasks each take twice as long as one alone, and 0 if they take no longer.
type contention struct{ XX, XY float64 }

func (c *contention) pair(a, other *attempt) {
	const remembered, telling = 200, 0.4
	x, y := math.Log(a.Sure/other.Sure), math.Log(a.Needs/other.Needs)
	if math.Abs(x) < telling || y < min(x, 0)-skewed || y > max(x, 0)+skewed {
		return
	}
	if c.XX > remembered {
		c.XX, c.XY = c.XX/2, c.XY/2
	}
	c.XX, c.XY = c.XX+x*x, c.XY+x*y
}

// most is the slope for excusing a busier node. It starts at 1 and errs high.
func (c *contention) most() float64 {
	const weight, stretch, margin = 1, 1.2, 0.1
	return min(stretch*max((c.XY+weight)/(c.XX+weight), 0)+margin, 1)
}

// least is the slope for expecting more of an emptier one. It starts at 0 and errs low.
func (c *contention) least() float64 {
	const weight, shrink, margin = 3, 0.9, 0.1
	return max(shrink*min(c.XY/(c.XX+weight), 1)-margin, 0)
}

// crowding is how much longer a task takes in a crowd so many times larger, and
// at least 1. Most crowds are nearly equal, and there the tangent is right to 0.2%.
func crowding(times, slope float64) float64 {
	if times < 1.125 || slope == 0 {
		return 1 + slope*max(times-1, 0)
	}
	return math.Exp(slope * math.Log(times))
}
