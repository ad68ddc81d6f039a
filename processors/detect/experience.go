package detect

import "math"

const (
	// memory is roughly how many attempts the cluster's experience reaches back.
	memory = 5000
	// A peer counts as about as long as an attempt if it is this share as far behind.
	nearly = 0.7
	// rungs of rungHeight each, in log time, cover slowdowns to about 5x.
	rungs      = 16
	rungHeight = 0.1
)

// experience is how task times vary on this cluster's healthy nodes. A cohort
// is too small to show a one-in-a-hundred straggler; the cluster's past does.
// It starts empty and only ever makes the test more careful.
type experience struct {
	Attempts float64
	Variance float64        // sum of the cohorts' variances
	Beyond   [rungs]float64 // attempts more than rung*rungHeight behind
	AndLate  [rungs]float64 // those of them that also started late
}

func (x *experience) add(c comparison) {
	if x.Attempts >= 2*memory {
		x.Attempts, x.Variance = x.Attempts/2, x.Variance/2
		for i := range x.Beyond {
			x.Beyond[i], x.AndLate[i] = x.Beyond[i]/2, x.AndLate[i]/2
		}
	}
	x.Attempts++
	x.Variance += float64(c.Spread * c.Spread)
	for i := 0; i < rungs && float64(c.Behind) > float64(i)*rungHeight; i++ {
		if x.Beyond[i]++; c.Start == late {
			x.AndLate[i]++
		}
	}
}

// temper widens a spread that was measured on few attempts toward the cluster's.
func (x *experience) temper(spread, attempts float64) float64 {
	const weight, firstGuess = 6, 0.15
	usual := (x.Variance + weight*firstGuess*firstGuess) / (x.Attempts + weight)
	return max(spread, math.Sqrt((attempts*spread*spread+weight*usual)/(attempts+weight)))
}

// rarity is the chance that a healthy node's attempt is about this far behind,
// given that longer of the told attempts in its cohort are. For one that began
// late, it is the chance of both.
func (x *experience) rarity(behind float64, began start, longer, told float64) float64 {
	const weight, unseenLong, unseenLate = 20, 0.01, 0.002
	rung := min(int(math.Round(nearly*behind/rungHeight)), rungs-1)
	usual, unseen := x.Beyond[rung]/(x.Attempts+weight), unseenLong
	if began == late {
		usual, unseen = x.AndLate[rung]/(x.Attempts+weight), unseenLate
	}
	return (longer + weight*usual + unseen) / (told + weight*x.Attempts/(x.Attempts+weight) + 1)
}
