package strain

import (
	"math"

	"laggard/processors/detect/internal/model"
)

const (
	// loads is the number of steps that a node's load is sorted into, each √2 above the last.
	loads = 16
	// settled is how many readings make a baseline.
	settled = 12
	// step is how far one reading moves it. A lone node then needs minutes to shift it.
	step = perE / 20.0
)

// Baseline is the median level of each signal on one class of nodes, by load. It
// follows the stream of their readings, so the last node at work is compared with
// its peers as they were when they worked too.
type Baseline struct {
	Medians  [loads]levels `cbor:"1,keyasint"`
	Readings [loads]int    `cbor:"2,keyasint"`
}

// Reading is how a node stands at the end of a window.
type Reading struct {
	Now  float64
	Load float64 // attempts at work
	// Strained is what was said of it last time. A Suspect node is no example to others.
	Strained, Suspect bool
}

// StandsOut reports whether one of a host's signals is far above the baseline.
func (b *Baseline) StandsOut(m *model.Model, h *Host, r Reading) bool {
	if !h.advance(r.Now) {
		return r.Strained && h.Fresh(r.Now)
	}
	load, far := min(int(math.Round(2*math.Log2(1+r.Load))), loads-1), float32(perE*math.Log(m.StandsOut))
	if r.Strained {
		far /= 2
	}
	out := b.gap(&h.Levels, load) >= far
	if !r.Suspect {
		b.learn(&h.Levels, load)
	}
	return out
}

// gap returns how far the worst signal is above the nodes with this load or the next.
func (b *Baseline) gap(own *levels, load int) (gap float32) {
	for load < loads && b.Readings[load] < settled {
		load++
	}
	if load == loads {
		return 0
	}
	like, busier := &b.Medians[load], &b.Medians[load]
	if load+1 < loads && b.Readings[load+1] >= settled {
		busier = &b.Medians[load+1]
	}
	for i, level := range own {
		if like[i] > 0 {
			gap = max(gap, level-max(like[i], busier[i]))
		}
	}
	return gap
}

// learn moves each median a step toward a reading, and by more while it is new.
func (b *Baseline) learn(own *levels, load int) {
	b.Readings[load] = min(b.Readings[load]+1, settled*settled)
	most := max(step, 2*perE/float32(b.Readings[load]))
	for i, level := range own {
		switch median := &b.Medians[load][i]; {
		case level == 0:
		case *median == 0:
			*median = level
		default:
			*median += min(max(level-*median, -most), most)
		}
	}
}
