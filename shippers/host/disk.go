package host

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"laggard/topics"
)

const sectorBytes = 512 // in /proc/diskstats, whatever the device's own size

// nvmePath matches one path, such as nvme0c1n1, to the disk nvme0n1.
var nvmePath = regexp.MustCompile(`^(nvme\d+)c\d+(n\d+)$`)

// A device is a line of /proc/diskstats. Times are in milliseconds.
type device struct {
	major, minor, name                                  string
	requests, waited, busy, sectorsRead, sectorsWritten float64
}

// devices uses neither gopsutil, which looks up every device's serial number on
// every call, nor procfs, whose fmt.Sscanf is a quarter of a sample's cost.
func (s *Sampler) devices() iter.Seq[device] {
	return func(yield func(device) bool) {
		for line := range strings.Lines(s.files.read(s.proc("diskstats"))) {
			var fields [14]string // numbered from 1, as in the kernel's procfs-diskstats
			if !split(line, fields[1:]) {
				continue
			}
			at := func(i int) float64 { return number(fields[i]).Value }
			if !yield(device{
				major: fields[1], minor: fields[2], name: fields[3],
				requests: at(4) + at(8), waited: at(7) + at(11), busy: at(13), sectorsRead: at(6), sectorsWritten: at(10),
			}) {
				return
			}
		}
	}
}

func (s *Sampler) disks() (disks []topics.Disk) {
	var paths []device
	for d := range s.devices() {
		if s.isRealDisk(d) {
			disks = append(disks, s.disk(d))
		} else if d.requests > 0 && nvmePath.MatchString(d.name) {
			paths = append(paths, d)
		}
	}
	// Older kernels count a multipath disk's I/O only on its hidden paths.
	for _, d := range paths {
		head := nvmePath.ReplaceAllString(d.name, "$1$2")
		if !slices.ContainsFunc(disks, func(disk topics.Disk) bool { return disk.Name == head }) {
			disks = append(disks, s.disk(d))
		}
	}
	return disks
}

func (s *Sampler) disk(d device) topics.Disk {
	name := strings.Clone(d.name) // or each waiting sample would keep the whole file
	rate := func(counter string, total float64) topics.Gauge {
		return s.meter.rate(name, counter, topics.Known(total))
	}
	return topics.Disk{
		Name:       name,
		Busy:       share(rate("busy", d.busy), topics.Known(1000)),
		WaitMillis: rounded(ratio(rate("waited", d.waited), rate("requests", d.requests))),
		ReadRate:   rate("read", d.sectorsRead*sectorBytes),
		WriteRate:  rate("written", d.sectorsWritten*sectorBytes),
	}
}

// isRealDisk leaves out drives never used, partitions, layers (dm, md, loop,
// zram) and the hidden paths of an NVMe disk, which would count its I/O twice.
func (s *Sampler) isRealDisk(d device) bool {
	if d.requests == 0 {
		return false
	}
	isReal, seen := s.realDisks[d.name]
	if !seen {
		name := strings.ReplaceAll(d.name, "/", "!")
		isReal = exists(s.sys("block", name, "device")) && readShort(s.sys("block", name, "hidden")) != "1"
		s.realDisks[strings.Clone(d.name)] = isReal
	}
	return isReal
}
