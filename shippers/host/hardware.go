package host

import (
	"context"
	"errors"
	"strings"

	"github.com/shirou/gopsutil/v3/cpu"
	"github.com/shirou/gopsutil/v3/mem"

	"laggard/topics"
)

func readHardware(ctx context.Context) (topics.Hardware, error) {
	cpus, err := cpu.InfoWithContext(ctx)
	if err != nil {
		return topics.Hardware{}, err
	}
	memory, err := mem.VirtualMemoryWithContext(ctx)
	if err != nil {
		return topics.Hardware{}, err
	}
	if len(cpus) == 0 || memory.Total == 0 {
		return topics.Hardware{}, errors.New("found no cpuinfo or no meminfo")
	}
	return topics.Hardware{
		CPUModel:    strings.Join(strings.Fields(cpus[0].ModelName), " "),
		Cores:       float64(len(cpus)),
		MemoryBytes: int64(memory.Total),
	}, nil
}
