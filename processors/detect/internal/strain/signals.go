// Package strain says whether a node's samples stand out from those of like nodes
// under like load. That makes a fault likelier. Naming its cause is left to diagnosis.
package strain

import (
	"math"

	"laggard/topics"
)

// perE is how many steps of a signal make a factor of e.
const perE = 8

// Signals reduces a sample to what can tell of a fault. Each is the log of how far
// it is above a level that means nothing, plus one, or zero if it is not known.
// Their order is stored.
func Signals(s *topics.Sample) (signals topics.Signals) {
	var wait, errors, speed, outside topics.Gauge
	for i := range s.IO.Disks {
		wait = higher(wait, s.IO.Disks[i].WaitMillis)
	}
	for i := range s.Network.Links {
		errors, speed = higher(errors, s.Network.Links[i].ErrorRate), higher(speed, s.Network.Links[i].SpeedMbps)
	}
	outside.Known = s.CPU.Usage.Known
	for i := range s.Processes {
		if s.Processes[i].Container == "" {
			outside.Value += s.Processes[i].CPU.Value
		}
	}
	return topics.Signals{
		above(odds(s.CPU.Stall), 0.2), above(s.CPU.Steal, 0.05), above(s.CPU.System, 0.1), above(outside, 0.15), below(s.CPU.MHz, 8e3, 3),
		above(odds(s.Memory.Stall), 0.03), above(s.Memory.SwapRate, 1<<20), above(s.Memory.MajorFaults, 100),
		above(odds(s.IO.Stall), 0.1), above(wait, 20),
		above(s.Network.Retransmits, 0.005), above(errors, 1), below(speed, 1e6, 1),
		above(odds(s.Memory.Used), 2),
	}
}

func higher(a, b topics.Gauge) topics.Gauge {
	if b.Known && (!a.Known || b.Value > a.Value) {
		return b
	}
	return a
}

// odds tells shares near 1 apart: a busy node stalls often, and an overloaded one always.
func odds(share topics.Gauge) topics.Gauge {
	return topics.Gauge{Value: share.Value / max(1-share.Value, 0.01), Known: share.Known}
}

func above(g topics.Gauge, floor float64) uint8 {
	switch {
	case !g.Known:
		return 0
	case !(g.Value > 0):
		return 1
	default:
		return uint8(min(1.5+perE*math.Log1p(g.Value/floor), math.MaxUint8))
	}
}

// below is for a speed, whose fall counts to a power.
func below(g topics.Gauge, ceiling, power float64) uint8 {
	if !g.Known || !(g.Value > 0) {
		return 0
	}
	return uint8(min(1.5+perE*power*max(math.Log(ceiling/g.Value), 0), math.MaxUint8))
}
