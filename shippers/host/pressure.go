package host

import (
	"slices"

	"laggard/topics"
)

// addStalls reads the kernel's pressure files, where it has them.
func (s *Sampler) addStalls(sample *topics.Sample) {
	add := func(resource string, to *topics.Gauge) {
		path := s.proc("pressure", resource)
		if s.cgroup != nil {
			path = s.cgroup.pressure.file(resource + ".pressure")
		}
		// The first total is that of the "some" line.
		if micros := s.meter.rate(resource, "stall", option(s.files.read(path), "total")); micros.Known {
			*to = share(micros, topics.Known(1e6))
		}
	}
	add("cpu", &sample.CPU.Stall)
	add("memory", &sample.Memory.Stall)
	add("io", &sample.IO.Stall)
}

// underPressure says whether it is worth asking which processes use the node.
func underPressure(s topics.Sample) bool {
	const full, stalled, swapping = 0.8, 0.1, 1 << 20
	return max(s.CPU.Usage.Value, s.Memory.Used.Value) >= full ||
		max(s.CPU.Stall.Value, s.Memory.Stall.Value, s.IO.Stall.Value) >= stalled ||
		s.Memory.SwapRate.Value >= swapping ||
		slices.ContainsFunc(s.IO.Disks, func(d topics.Disk) bool { return d.Busy.Value >= full })
}
