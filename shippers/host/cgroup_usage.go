package host

import (
	"strings"

	"laggard/topics"
)

const ticksPerSecond = 100 // USER_HZ, on every architecture that runs Hadoop

// cgroupCPU keeps the machine's steal and frequency, which slow each of its cgroups.
func (s *Sampler) cgroupCPU(machine topics.CPU, cores float64) topics.CPU {
	c := s.cgroup
	stat := c.cpu.read("cpu.stat")
	var used, system, throttled topics.Gauge // seconds
	if c.v2 {
		used = scale(field(stat, "usage_usec"), 1e-6)
		system = scale(field(stat, "system_usec"), 1e-6)
		throttled = scale(field(stat, "throttled_usec"), 1e-6)
	} else {
		used = scale(number(c.cpuacct.read("cpuacct.usage")), 1e-9)
		system = scale(field(c.cpuacct.read("cpuacct.stat"), "system"), 1.0/ticksPerSecond)
		throttled = scale(field(stat, "throttled_time"), 1e-9)
	}
	if field(stat, "nr_periods").Value == 0 {
		throttled = unknown // without a quota nothing is throttled, however long it waits
	}
	used = s.meter.rate("cgroup", "used", used)
	return topics.CPU{
		Usage:     share(used, topics.Known(cores)),
		CoresUsed: used,
		System:    share(s.meter.rate("cgroup", "system", system), topics.Known(cores)),
		Steal:     machine.Steal,
		MHz:       machine.MHz,
		Stall:     share(s.meter.rate("cgroup", "throttled", throttled), topics.Known(1)), // unless there is a pressure file
	}
}

func (s *Sampler) cgroupMemory(limit int64) topics.Memory {
	c := s.cgroup
	stat, total := s.files.read(c.memory.file("memory.stat")), c.pick("total_", "")
	m := s.paging(stat, total)
	charged := number(c.memory.read(c.pick("memory.usage_in_bytes", "memory.current")))
	cache := sum(field(stat, total+"active_file"), field(stat, total+"inactive_file"))
	m.UsedBytes = sum(charged, scale(cache, -1))
	m.UsedBytes.Value = max(m.UsedBytes.Value, 0)
	m.Used = share(m.UsedBytes, topics.Known(float64(limit)))
	if c.v2 {
		m.SwapUsed = share(number(c.memory.read("memory.swap.current")), number(c.memory.read("memory.swap.max")))
	}
	return m
}

// A flow is one of the four things that a cgroup can limit on a disk.
type flow struct{ v1Counter, v1Way, v1Limit, v2Counter, v2Limit string }

func flows() [4]flow {
	return [4]flow{
		{"io_service_bytes", "Read", "read_bps_device", "rbytes", "rbps"},
		{"io_service_bytes", "Write", "write_bps_device", "wbytes", "wbps"},
		{"io_serviced", "Read", "read_iops_device", "rios", "riops"},
		{"io_serviced", "Write", "write_iops_device", "wios", "wiops"},
	}
}

// cgroupDisks reports the disks that the cgroup uses, with its own throughput.
// Under a limit, a disk is as busy as the limit is used; without one it is as
// busy as all its users make it.
func (s *Sampler) cgroupDisks() []topics.Disk {
	files := blockFiles{s.cgroup.v2, map[string]string{}}
	var disks []topics.Disk
	for d := range s.devices() {
		id := d.major + ":" + d.minor
		var rates [4]topics.Gauge
		var busy topics.Gauge
		var used, limited bool
		for i, f := range flows() {
			total := files.total(s.cgroup.io, id, f)
			limit := s.cgroup.io.tightest(func(dir cgroupDir) topics.Gauge { return files.limit(dir, id, f) })
			used, limited = used || total.Value > 0, limited || limit.Known
			rates[i] = s.meter.rate(id, f.v2Counter, total)
			if part := share(rates[i], limit); part.Known && part.Value >= busy.Value {
				busy = part
			}
		}
		disk := topics.Disk{Name: strings.Clone(d.name), Busy: busy} // the device's wait leaves out the time spent throttled
		if !limited {
			if !used || !s.isRealDisk(d) {
				continue
			}
			disk = s.disk(d)
		}
		disk.ReadRate, disk.WriteRate = rates[0], rates[1]
		disks = append(disks, disk)
	}
	return disks
}

// blockFiles reads each of a cgroup's per-device files once for a sample.
type blockFiles struct {
	v2   bool
	text map[string]string
}

func (b blockFiles) read(path string) string {
	if _, ok := b.text[path]; !ok {
		b.text[path] = readAll(path)
	}
	return b.text[path]
}

func (b blockFiles) line(path, device string) string {
	for line := range strings.Lines(b.read(path)) {
		if strings.HasPrefix(line, device+" ") {
			return line
		}
	}
	return ""
}

func (b blockFiles) total(dir cgroupDir, device string, f flow) topics.Gauge {
	if b.v2 {
		return option(b.line(dir.file("io.stat"), device), f.v2Counter)
	}
	path := dir.file("blkio.throttle." + f.v1Counter)
	if b.read(path+"_recursive") != "" { // from Linux 4.16
		path += "_recursive"
	}
	return field(b.read(path), device+" "+f.v1Way)
}

func (b blockFiles) limit(dir cgroupDir, device string, f flow) topics.Gauge {
	if b.v2 {
		return option(b.line(dir.file("io.max"), device), f.v2Limit)
	}
	return field(b.read(dir.file("blkio.throttle."+f.v1Limit)), device)
}
