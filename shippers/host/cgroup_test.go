package host

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

// Both versions describe, after n seconds, one cgroup: half a core and (by its
// parent) 1 GiB, of which it uses a half and a quarter, and a loop disk limited
// to 1000 B/s each way.
func version1(n int, path string) files {
	f := files{"proc/diskstats": diskstats(n, "7 0 loop0", "7 1 loop1")}
	for controller, content := range map[string]files{
		"cpu":     {"cpu.cfs_quota_us": "50000\n", "cpu.cfs_period_us": "100000\n", "cpu.stat": fmt.Sprintf("nr_periods %d\nthrottled_time %d\n", 10*n, n*300_000_000)},
		"cpuacct": {"cpuacct.usage": fmt.Sprint(n * 250_000_000), "cpuacct.stat": fmt.Sprintf("user 1\nsystem %d\n", 5*n)},
		"memory": {
			"memory.limit_in_bytes": "9223372036854771712\n", "memory.usage_in_bytes": fmt.Sprint(gib),
			"memory.stat": fmt.Sprintf("active_file 1\ntotal_pgmajfault %d\ntotal_inactive_file %d\ntotal_active_file %d\n", 7*n, gib/2, gib/4),
		},
		"blkio": {
			"blkio.throttle.read_bps_device": "7:0 1000\n", "blkio.throttle.write_bps_device": "7:0 1000\n",
			"blkio.throttle.io_service_bytes": fmt.Sprintf("7:0 Read %d\n7:0 Write %d\n7:1 Read 5\nTotal 9\n", 100*n, 900*n),
		},
	} {
		content["cgroup.procs"] = ""
		for name, text := range content {
			f["sys/fs/cgroup/"+controller+path+"/"+name] = text
		}
	}
	f["sys/fs/cgroup/memory/memory.limit_in_bytes"] = fmt.Sprint(gib)
	return f
}

func version2(n int) files {
	f := files{"proc/diskstats": diskstats(n, "7 0 loop0", "7 1 loop1"), "sys/fs/cgroup/cgroup.controllers": "", "sys/fs/cgroup/yarn/memory.max": fmt.Sprint(gib)}
	for name, text := range (files{
		"cgroup.procs": "", "cpu.max": "50000 100000\n", "cpuset.cpus.effective": "0-2\n", "memory.max": "max\n", "memory.current": fmt.Sprint(gib),
		"cpu.stat":    fmt.Sprintf("usage_usec %d\nsystem_usec %d\nnr_periods %d\nthrottled_usec %d\n", n*250_000, n*50_000, 10*n, n*300_000),
		"memory.stat": fmt.Sprintf("inactive_file %d\nactive_file %d\npgmajfault %d\n", gib/2, gib/4, 7*n),
		"io.max":      "7:0 rbps=1000 wbps=1000 riops=max wiops=max\n",
		"io.stat":     fmt.Sprintf("7:1 rbytes=5 wbytes=0\n7:0 rbytes=%d wbytes=%d rios=1 wios=1\n", 100*n, 900*n),
	}) {
		f["sys/fs/cgroup/yarn/nm/"+name] = text
	}
	return f
}

func with(a, b files) files {
	maps.Copy(a, b)
	return a
}

func TestACgroupIsMeasuredAgainstItsLimits(t *testing.T) {
	own := files{"proc/self/cgroup": "4:memory:/nm\n3:blkio:/nm\n2:cpu,cpuacct:/nm\n0::/yarn/nm\n"}
	for name, c := range map[string]struct {
		cgroup string
		at     func(int) files
		stall  float64
	}{
		"version 1 by path": {"/nm", func(n int) files { return version1(n, "/nm") }, 0.3},
		"version 2 by path": {"/yarn/nm", version2, 0.3},
		"version 2, own":    {Self, func(n int) files { return with(version2(n), own) }, 0.3},
		"a container that has its cgroup mounted as the root": {Self, func(n int) files { return with(version1(n, ""), own) }, 0.3},
		"a hybrid, whose pressure file outranks throttling": {Self, func(n int) files {
			const dir = "sys/fs/cgroup/unified/yarn/nm/"
			return with(with(version1(n, "/nm"), own), files{dir + "cgroup.procs": "", dir + "cgroup.events": "", dir + "cpu.pressure": pressure(n * 700_000)})
		}, 0.7},
		"a hybrid with only the machine's pressure": {Self, func(n int) files {
			const dir = "sys/fs/cgroup/unified/"
			return with(with(version1(n, "/nm"), own), files{dir + "cgroup.procs": "", dir + "cpu.pressure": pressure(n * 700_000)})
		}, 0.3},
	} {
		t.Run(name, func(t *testing.T) {
			s := newNode(t, Config{Cgroup: c.cgroup}, c.at(1)).after(time.Second, c.at(2))
			assert.Equal(t, topics.Hardware{CPUModel: "Xeon(R) Gold 6230", Cores: 0.5, MemoryBytes: gib}, s.Hardware)
			reads(t, 0.5, s.CPU.Usage)
			reads(t, 0.1, s.CPU.System)
			reads(t, c.stall, s.CPU.Stall)
			reads(t, 0.25, s.Memory.Used)
			reads(t, 7, s.Memory.MajorFaults)
			assert.False(t, s.CPU.IOWait.Known)
			assert.Equal(t, []topics.Disk{{Name: "loop0", Busy: topics.Known(0.9), ReadRate: topics.Known(100), WriteRate: topics.Known(900)}}, s.IO.Disks)
		})
	}
}

func TestWithoutLimitsACgroupHasItsCoresAndTheDisksOwnLoad(t *testing.T) {
	at := func(n int) files {
		return with(version2(n), files{"sys/fs/cgroup/yarn/nm/cpu.max": "max 100000\n", "sys/fs/cgroup/yarn/nm/io.max": "",
			"sys/fs/cgroup/yarn/nm/cpuset.cpus.effective": "0-1,3\n", "proc/diskstats": diskstats(n, "7 0 sda"), "sys/block/sda/device": ""})
	}
	s := newNode(t, Config{Cgroup: "/yarn/nm"}, at(1)).after(time.Second, at(2))
	assert.InDelta(t, 3, s.Hardware.Cores, 0)
	require.Len(t, s.IO.Disks, 1)
	reads(t, 0.5, s.IO.Disks[0].Busy)
	reads(t, 900, s.IO.Disks[0].WriteRate)
}

func TestAMissingCgroupIsRefusedByName(t *testing.T) {
	cfg := newNode(t, Config{}, version2(1)).sampler.cfg
	cfg.Cgroup = "/yarn/typo"
	_, err := New(t.Context(), cfg, nil)
	assert.ErrorContains(t, err, `cgroup "/yarn/typo": not found`)
}
