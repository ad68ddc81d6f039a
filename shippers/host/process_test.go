package host

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

type running struct {
	pid, parent             int
	name                    string
	ticks, reaped, born, io int
	pages                   int
}

func processes(all ...running) files {
	f := files{"proc/meminfo": "MemTotal: 16777216 kB\nMemAvailable: 1 kB\n"} // under pressure
	for _, p := range all {
		dir := fmt.Sprintf("proc/%d/", p.pid)
		f[dir+"stat"] = fmt.Sprintf("%d (%s) R %d 0 0 0 -1 0 0 0 0 0 %d 0 %d 0 20 0 1 0 %d 0 %d 0\n", p.pid, p.name, p.parent, p.ticks, p.reaped, p.born, p.pages)
		f[dir+"status"] = "Name:\tx\nUid:\t54321\t54321\t54321\t54321\n"
		f[dir+"io"] = fmt.Sprintf("read_bytes: %d\nwrite_bytes: 0\ncancelled_write_bytes: 9\n", p.io)
	}
	return f
}

func TestSiblingsReadAsOneCulprit(t *testing.T) {
	n := newNode(t, Config{}, processes(running{pid: 10, name: "stress) (ng", ticks: 5000}, running{pid: 11, name: "stress) (ng"}, running{pid: 12, name: "idle"}))
	s := n.after(2*time.Second, processes(
		running{pid: 10, name: "stress) (ng", ticks: 5100}, running{pid: 11, name: "stress) (ng", ticks: 200}, running{pid: 13, name: "stress) (ng", ticks: 100, born: 9}))
	want := []topics.Process{{Name: "stress) (ng", PID: 11, User: "54321", CPU: topics.Known(0.5), Memory: topics.Known(0)}}
	assert.Equal(t, want, s.Processes)
	assert.Equal(t, want, n.after(time.Second, processes(running{pid: 12, name: "idle", ticks: 400})).Processes, "no new scan yet")
	assert.Empty(t, n.after(time.Second, files{"proc/meminfo": "MemTotal: 16777216 kB\nMemAvailable: 16000000 kB\n"}).Processes, "the pressure is over")
}

func TestAContainerIsFoundByCgroupOrByAnAncestorsFolder(t *testing.T) {
	const first, second = "container_e08_1507793796947_0002_01_000003", "container_1507793796947_0002_01_000004"
	n := newNode(t, Config{}, processes(running{pid: 1, name: "init"}))
	n.write(processes(running{pid: 20, name: "java", ticks: 300}, running{pid: 30, name: "bash"},
		running{pid: 31, parent: 30, name: "java", ticks: 200}, running{pid: 40, name: "java", ticks: 100}))
	require.NoError(t, os.Symlink("/data/appcache/application_1_2/"+second, n.root+"/proc/30/cwd"))
	var containers []string
	for _, p := range n.after(2*time.Second, files{"proc/20/cgroup": "1:cpu:/hadoop-yarn/" + first + "\n"}).Processes {
		containers = append(containers, p.Container)
	}
	assert.Equal(t, []string{first, second, ""}, containers)
}

func TestAParentIsNotBlamedForTheIOOfAChildThatItReaped(t *testing.T) {
	n := newNode(t, Config{ProcessIO: true}, processes(running{pid: 1, name: "init"}, running{pid: 2, name: "dd"}))
	s := n.after(2*time.Second, processes(running{pid: 1, name: "init", reaped: 50, io: gib}, running{pid: 2, name: "dd", io: 2 << 20}))
	require.Len(t, s.Processes, 1)
	assert.Equal(t, "dd", s.Processes[0].Name)
	reads(t, 1<<20, s.Processes[0].IORate)
}

func TestInCgroupModeOnlyItsOwnProcessesCount(t *testing.T) {
	at := func(n int) files {
		return with(with(version2(n), processes(running{pid: 5, name: "inside", ticks: 50 * n}, running{pid: 6, name: "outside", ticks: 99 * n})),
			files{"sys/fs/cgroup/yarn/nm/child/cgroup.procs": "5\n", "sys/fs/cgroup/yarn/nm/memory.stat": "active_file 0\ninactive_file 0\n"})
	}
	s := newNode(t, Config{Cgroup: "/yarn/nm"}, at(1)).after(2*time.Second, at(2))
	require.Len(t, s.Processes, 1)
	reads(t, 0.5, s.Processes[0].CPU)
}

func TestAMissingRightToSeeIOIsSaid(t *testing.T) {
	assert.Contains(t, newNode(t, Config{ProcessIO: true}, files{"proc/self/status": "CapEff:\t0000000000000004\n"}).log.String(), "CAP_SYS_PTRACE")
	assert.Empty(t, newNode(t, Config{ProcessIO: true}, files{"proc/self/status": "CapEff:\t0000000000080004\n"}).log.String())
}

func TestHadoopsOwnJVMsAreToldApartAndHideNoOutsider(t *testing.T) {
	n := newNode(t, Config{}, processes(running{pid: 1, name: "init"}))
	n.write(processes(running{pid: 10, name: "java", ticks: 190}, running{pid: 11, name: "java", ticks: 180},
		running{pid: 12, name: "java", ticks: 170}, running{pid: 13, name: "java", ticks: 160}, running{pid: 14, name: "gzip", ticks: 90}))
	s := n.after(2*time.Second, files{
		"proc/10/cmdline": "java\x00-Dproc_datanode\x00org.apache.hadoop.hdfs.server.datanode.DataNode\x00",
		"proc/11/cmdline": "java\x00org.apache.hadoop.yarn.server.nodemanager.NodeManager\x00",
		"proc/12/cmdline": "java\x00org.apache.spark.executor.CoarseGrainedExecutorBackend\x00--cores\x004\x00",
		"proc/13/cmdline": "java\x00-Dpassword=hunter2\x00com.example.Report\x00",
	})
	var got []string
	for _, p := range s.Processes {
		got = append(got, p.Name+" "+p.Container)
	}
	assert.Equal(t, []string{"DataNode ", "NodeManager ", "java unknown", "java "}, got)
}
