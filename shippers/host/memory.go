package host

import (
	"context"
	"os"

	"github.com/shirou/gopsutil/v3/mem"

	"laggard/topics"
)

func (s *Sampler) memory(ctx context.Context) topics.Memory {
	m := s.paging(s.files.read(s.proc("vmstat")), "")
	if v, err := mem.VirtualMemoryWithContext(ctx); err == nil && v.Total > 0 {
		m.UsedBytes = count(v.Total - min(v.Available, v.Total))
		m.Used = share(m.UsedBytes, count(v.Total))
		m.SwapUsed = share(count(v.SwapTotal-min(v.SwapFree, v.SwapTotal)), count(v.SwapTotal))
	}
	return m
}

// paging reads the counters that /proc/vmstat and a cgroup's memory.stat share.
func (s *Sampler) paging(stat, prefix string) topics.Memory {
	swapped := sum(field(stat, prefix+"pswpin"), field(stat, prefix+"pswpout"))
	return topics.Memory{
		SwapRate:    scale(s.meter.rate("memory", "swapped", swapped), float64(os.Getpagesize())),
		MajorFaults: s.meter.rate("memory", "faults", field(stat, prefix+"pgmajfault")),
	}
}
