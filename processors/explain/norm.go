package explain

import "slices"

// The least that sets an attempt apart.
const (
	// These are times a typical task's input or time, or a sound peer's.
	heavyInput, heavyTime = 2, 1.5
	behind, coldTime      = 1.25, 1.3
	longTime              = 2
	// heavyGC is a share of an attempt's time. It is twice the one that Spark's page marks red.
	heavyGC = 0.2
	// longestWarmUp is in seconds.
	longestWarmUp = 60
)

// norm is a stage's median success on a node that is not at fault.
type norm struct {
	took, input float64
	found       bool // there is such a success
	sized       bool // the log tells input sizes
	// warm is the time on an executor that has run something. It is zero unless most new ones took longer.
	warm float64
}

func (s *stage) norm() (n norm) {
	values := make([]float64, 0, s.attempts.count)
	// middle returns the median measure, and the number, of the sound attempts that are wanted.
	middle := func(wanted func(*attempt) bool, measure func(*attempt) float64) (float64, int) {
		values = values[:0]
		for a := range s.attempts.all() {
			if wanted(a) && a.fate == succeeded && a.timed() && !a.node.blamed(a) {
				values = append(values, measure(a))
			}
		}
		return median(values), len(values)
	}
	all, pace := func(*attempt) bool { return true }, func(a *attempt) float64 { return a.took() / n.size(a) }
	n.took, _ = middle(all, (*attempt).took)
	n.input, _ = middle(all, func(a *attempt) float64 { return float64(a.input) })
	n.found, n.sized = len(values) > 0, slices.ContainsFunc(values, func(input float64) bool { return input > 0 })
	if cold, colds := middle(func(a *attempt) bool { return a.cold }, pace); colds > 1 {
		if warm, warms := middle(func(a *attempt) bool { return !a.cold }, pace); warms > 2 && cold >= coldTime*warm {
			n.warm = warm
		}
	}
	return n
}

// size is by how much an attempt's input may lengthen it.
func (n *norm) size(a *attempt) float64 { return max(float64(a.input)/max(n.input, 1), 1) }

// median sorts values, and takes the lower of two.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

// divide gives each kind its extra seconds in an attempt, with the time that it is set against.
// No second is given twice.
func (n *norm) divide(a *attempt, give func(kind Kind, extra, reference float64)) {
	took, usual, blamed := a.took(), float64(a.usual), a.node.blamed(a)
	switch {
	case a.waits:
		return
	case a.fate == overMemory:
		give(MemoryKill, took, 0)
		return
	case !a.timed() && blamed:
		give(FaultyNode, took, 0)
		return
	case a.fate == starved:
		give(FailedFetch, took, 0)
		return
	case !a.timed():
		give(Retries, took, 0)
		return
	case blamed && usual > 0 && took >= behind*usual:
		give(FaultyNode, took-usual, usual)
		took = usual
	case !blamed && a.gc >= heavyGC:
		give(Garbage, took*float64(a.gc), 0)
		took *= 1 - float64(a.gc)
	default:
	}
	switch expected := n.warm * n.size(a); {
	case a.fate == succeeded && n.found && n.size(a) >= heavyInput && took >= heavyTime*n.took:
		give(HeavyInput, took-n.took, n.took)
	case blamed:
	case a.cold && expected > 0 && took >= coldTime*expected && took-expected <= longestWarmUp:
		give(WarmUp, took-expected, expected)
	case usual > 0 && took >= longTime*usual && took-usual > 2*stamp && (a.fate != killed || a.beaten):
		give(LongTasks, took-usual, usual)
	}
}
