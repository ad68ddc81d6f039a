package host

import (
	"strings"

	"github.com/prometheus/procfs/blockdevice"

	"laggard/topics"
)

const sectorBytes = 512 // in /proc/diskstats, whatever the device's own size

// disks does not use gopsutil, which looks up every device's serial number on
// every call.
func (s *Sampler) disks() []topics.Disk {
	devices, _ := s.blocks.ProcDiskstats()
	var disks []topics.Disk
	for _, d := range devices {
		if s.isRealDisk(d) {
			disks = append(disks, s.disk(d))
		}
	}
	return disks
}

func (s *Sampler) disk(d blockdevice.Diskstats) topics.Disk {
	rate := func(name string, total uint64) topics.Gauge { return s.meter.rate(d.DeviceName, name, count(total)) }
	return topics.Disk{
		Name:       d.DeviceName,
		Busy:       share(rate("busy", d.IOsTotalTicks), topics.Known(1000)),
		WaitMillis: ratio(rate("waited", d.ReadTicks+d.WriteTicks), rate("requests", d.ReadIOs+d.WriteIOs)),
		ReadRate:   rate("read", d.ReadSectors*sectorBytes),
		WriteRate:  rate("written", d.WriteSectors*sectorBytes),
	}
}

// isRealDisk leaves out drives never used, partitions, layers (dm, md, loop,
// zram) and the hidden paths of an NVMe disk, which would count its I/O twice.
func (s *Sampler) isRealDisk(d blockdevice.Diskstats) bool {
	if d.ReadIOs+d.WriteIOs == 0 {
		return false
	}
	isReal, seen := s.realDisks[d.DeviceName]
	if !seen {
		name := strings.ReplaceAll(d.DeviceName, "/", "!")
		isReal = exists(s.sys("block", name, "device")) && readShort(s.sys("block", name, "hidden")) != "1"
		s.realDisks[d.DeviceName] = isReal
	}
	return isReal
}
