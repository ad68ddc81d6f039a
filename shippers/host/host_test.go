package host

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

// files are a node's /proc and /sys, by path.
type files map[string]string

type node struct {
	*testing.T
	root    string
	sampler *Sampler
	now     time.Time
	log     bytes.Buffer
}

const gib = 1 << 30

// newNode is a machine of four cores and 16 GiB, with its first sample taken.
func newNode(t *testing.T, cfg Config, extra files) *node {
	t.Helper()
	n := &node{T: t, root: t.TempDir(), now: time.Unix(1_800_000_000, 0)}
	var cpuinfo strings.Builder
	for i := range 4 {
		fmt.Fprintf(&cpuinfo, "processor\t: %d\nmodel name\t: Xeon(R)  Gold 6230\ncpu MHz\t\t: 2100.000\n\n", i)
	}
	n.write(files{
		"proc/cpuinfo": cpuinfo.String(),
		"proc/meminfo": "MemTotal: 16777216 kB\nMemFree: 1048576 kB\nMemAvailable: 12582912 kB\nSwapTotal: 1000 kB\nSwapFree: 900 kB\n",
		"proc/stat":    "cpu  1000 0 1000 1000 1000 0 0 0 0 0\n",
		"sys/empty":    "",
	})
	n.write(extra)
	cfg.ProcDir, cfg.SysDir = n.root+"/proc", n.root+"/sys"
	var err error
	n.sampler, err = New(t.Context(), cfg, slog.New(slog.NewTextHandler(&n.log, nil)))
	require.NoError(t, err)
	n.after(0, nil)
	return n
}

func (n *node) write(changed files) {
	for path, text := range changed {
		path = filepath.Join(n.root, path)
		require.NoError(n, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(n, os.WriteFile(path, []byte(text), 0o644))
	}
}

func (n *node) after(d time.Duration, changed files) topics.Sample {
	n.write(changed)
	n.now = n.now.Add(d)
	return n.sampler.Sample(n.Context(), n.now)
}

func reads(t *testing.T, want float64, got topics.Gauge) {
	t.Helper()
	assert.True(t, got.Known, "known")
	assert.InDelta(t, want, got.Value, 1e-6)
}

func pressure(micros int) string {
	return fmt.Sprintf("some avg10=0.00 avg60=0.00 avg300=0.00 total=%d\nfull avg10=0.00 avg60=0.00 avg300=0.00 total=7\n", micros)
}

func TestCPUSharesCountGuestTimeOnce(t *testing.T) {
	s := newNode(t, Config{}, nil).after(time.Second, files{"proc/stat": "cpu  1200 0 1030 1100 1040 4 6 20 150 0\n"})
	reads(t, 0.6, s.CPU.Usage)
	reads(t, 2.4, s.CPU.CoresUsed)
	reads(t, 0.1, s.CPU.System)
	reads(t, 0.1, s.CPU.IOWait)
	reads(t, 0.05, s.CPU.Steal)
	reads(t, 2100, s.CPU.MHz)
	assert.Equal(t, topics.Hardware{CPUModel: "Xeon(R) Gold 6230", Cores: 4, MemoryBytes: 16 * gib}, s.Hardware)
}

func TestFrequencyIsTheCoresCurrentMean(t *testing.T) {
	s := newNode(t, Config{}, files{
		"sys/devices/system/cpu/cpu0/cpufreq/scaling_cur_freq": "800000\n",
		"sys/devices/system/cpu/cpu3/cpufreq/scaling_cur_freq": "1200000\n",
	}).after(time.Second, nil)
	reads(t, 1000, s.CPU.MHz)
}

func TestACounterThatJumpsBackIsUnknownForOneSample(t *testing.T) {
	n := newNode(t, Config{}, nil)
	s := n.after(time.Second, files{"proc/stat": "cpu  1100 0 1000 1310 990 0 0 0 0 0\n"})
	assert.False(t, s.CPU.IOWait.Known)
	reads(t, 0.25, s.CPU.Usage)
	reads(t, 0.5, n.after(time.Second, files{"proc/stat": "cpu  1100 0 1000 1510 1190 0 0 0 0 0\n"}).CPU.IOWait)
}

func TestMemoryInUseLeavesOutWhatTheKernelCanFree(t *testing.T) {
	s := newNode(t, Config{}, files{"proc/vmstat": "pswpin 1\npswpout 1\npgmajfault 5\n"}).
		after(2*time.Second, files{"proc/vmstat": "pswpin 3\npswpout 5\npgmajfault 25\n"})
	reads(t, 0.25, s.Memory.Used)
	reads(t, 0.1, s.Memory.SwapUsed)
	reads(t, float64(3*os.Getpagesize()), s.Memory.SwapRate)
	reads(t, 10, s.Memory.MajorFaults)
}

func TestStallsAreUnknownWithoutAPressureFile(t *testing.T) {
	s := newNode(t, Config{}, files{"proc/pressure/io": pressure(1000)}).after(time.Second, files{"proc/pressure/io": pressure(251_000)})
	reads(t, 0.25, s.IO.Stall)
	assert.False(t, s.CPU.Stall.Known)
	assert.False(t, s.Memory.Stall.Known)
}

func diskstats(n int, devices ...string) (text string) {
	for _, d := range devices {
		text += fmt.Sprintf("%s %d 0 %d %d %d 0 %d %d 0 %d 0\n", d, 10*n, 2*n, 100*n, 30*n, 4*n, 700*n, 500*n)
	}
	return text
}

func TestOnlyRealDisksAreReported(t *testing.T) {
	all := []string{"8 0 sda", "8 1 sda1", "253 0 dm-0"}
	s := newNode(t, Config{}, files{
		"proc/diskstats": diskstats(1, all...), "sys/block/sda/device": "", "sys/block/dm-0/size": "", "sys/block/sr0/device": "",
	}).after(time.Second, files{"proc/diskstats": diskstats(2, all...) + diskstats(0, "11 0 sr0")})
	assert.Equal(t, []topics.Disk{{
		Name: "sda", Busy: topics.Known(0.5), WaitMillis: topics.Known(20), ReadRate: topics.Known(1024), WriteRate: topics.Known(2048),
	}}, s.IO.Disks)
}

func TestAMultipathDiskIsCountedOnceWhereverTheKernelCountsIt(t *testing.T) {
	for want, counted := range map[string]int{"nvme0n1": 1, "nvme0c0n1": 0} {
		stats := func(n int) string { return diskstats(n, "259 0 nvme0c0n1") + diskstats(n*counted, "259 1 nvme0n1") }
		s := newNode(t, Config{}, files{
			"proc/diskstats": stats(1), "sys/block/nvme0n1/device": "", "sys/block/nvme0c0n1/device": "", "sys/block/nvme0c0n1/hidden": "1\n",
		}).after(time.Second, files{"proc/diskstats": stats(2)})
		require.Len(t, s.IO.Disks, 1)
		assert.Equal(t, want, s.IO.Disks[0].Name)
		assert.Equal(t, topics.Known(0.5), s.IO.Disks[0].Busy)
	}
}

func netFiles(n int) files {
	var dev strings.Builder
	for _, name := range []string{"lo", "eth0", "eth1", "bond0"} {
		fmt.Fprintf(&dev, "%s: %d 0 %d 0 0 0 0 0 %d 0 %d 0 0 0 0 0\n", name, 1000*n, n, 3000*n, n)
	}
	return files{
		"proc/net/dev": "Inter-|\n face |\n" + dev.String(), "proc/net/snmp": fmt.Sprintf("Tcp: OutSegs RetransSegs\nTcp: %d %d\n", 95*n, 5*n),
		"sys/class/net/lo/carrier": "1\n", "sys/class/net/bond0/carrier": "1\n",
		"sys/class/net/eth0/carrier": "1\n", "sys/class/net/eth0/device": "", "sys/class/net/eth0/speed": "100\n",
		"sys/class/net/eth1/carrier": "0\n", "sys/class/net/eth1/device": "",
	}
}

func TestOnlyCardsThatAreUpAreReported(t *testing.T) {
	n := newNode(t, Config{}, netFiles(1))
	assert.Equal(t, topics.Network{Retransmits: topics.Known(0.05), Links: []topics.Link{{
		Name: "eth0", SpeedMbps: topics.Known(100), InRate: topics.Known(1000), OutRate: topics.Known(3000), ErrorRate: topics.Known(2),
	}}}, n.after(time.Second, netFiles(2)).Network)
	assert.False(t, n.after(time.Minute, netFiles(3)).Network.Retransmits.Known, "too few segments to tell")
}

func TestAWrongProcDirIsRefused(t *testing.T) {
	_, err := New(t.Context(), Config{ProcDir: t.TempDir(), SysDir: t.TempDir()}, slog.Default())
	assert.ErrorContains(t, err, "proc_dir")
}

func BenchmarkSampleOfThisMachine(b *testing.B) {
	s, err := New(b.Context(), DefaultConfig(), slog.Default())
	require.NoError(b, err)
	for b.Loop() {
		s.Sample(b.Context(), time.Now())
	}
}

func BenchmarkScanOfThisMachine(b *testing.B) {
	s, err := New(b.Context(), DefaultConfig(), slog.Default())
	require.NoError(b, err)
	for b.Loop() {
		s.processes.scan(s.pids(), s.machine.MemoryBytes)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(s.processes.seen)), "ns/process")
}
