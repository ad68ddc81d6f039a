package diagnose

import "slices"

// slots gives each signal its place in what is stored. Slots 5 and 10 are retired.
var slots = [signalCount]int{
	cpuUsage: 0, cpuStall: 1, cpuSystem: 2, cpuSteal: 3, cpuMHz: 4,
	memoryUsed: 6, memoryStall: 7, swapRate: 8, majorFaults: 9,
	diskBusy: 11, diskWait: 12, ioStall: 13, ioWait: 14,
	linkSpeed: 15, linkBusy: 16, linkErrors: 17, retransmits: 18,
}

func bySlot[T any](values [signalCount]T) []T {
	placed := make([]T, slices.Max(slots[:])+1)
	for sig, slot := range slots {
		placed[slot] = values[sig]
	}
	return placed
}

// bySignal leaves out the signals that only another release knows.
func bySignal[T any](placed []T) (values [signalCount]T) {
	for sig, slot := range slots {
		if slot < len(placed) {
			values[sig] = placed[slot]
		}
	}
	return values
}

type storedBaseline struct {
	Values    []float32         `cbor:"1,keyasint"` // by slot
	Looks     []uint8           `cbor:"2,keyasint"` // by slot
	Busy      float32           `cbor:"3,keyasint"`
	Count     uint8             `cbor:"4,keyasint"`
	Processes []storedFootprint `cbor:"5,keyasint"`
	Lists     uint8             `cbor:"6,keyasint"`
}

type storedFootprint struct {
	Name   string  `cbor:"1,keyasint"`
	User   string  `cbor:"2,keyasint"`
	CPU    float32 `cbor:"3,keyasint"`
	Memory float32 `cbor:"4,keyasint"`
	IORate float32 `cbor:"5,keyasint"`
}

func storeBaseline(b *baseline) storedBaseline {
	return storedBaseline{
		Values: bySlot(b.Values), Looks: bySlot(b.Looks), Busy: b.Busy, Count: b.Count, Lists: b.Lists,
		Processes: each(b.Processes, func(f footprint) storedFootprint {
			return storedFootprint{f.Kind.Name, f.Kind.User, f.Use[0], f.Use[1], f.Use[2]}
		}),
	}
}

func (s storedBaseline) working() *baseline {
	return &baseline{
		Values: bySignal(s.Values), Looks: bySignal(s.Looks), Busy: s.Busy, Count: s.Count, Lists: s.Lists,
		Processes: each(s.Processes, func(f storedFootprint) footprint {
			return footprint{kind{f.Name, f.User}, [...]float32{f.CPU, f.Memory, f.IORate}}
		}),
	}
}
