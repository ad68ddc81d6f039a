package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const workerCores = 0.27

// cgroup is a folder in one hierarchy.
type cgroup string

func (g cgroup) set(file string, value any) error {
	return os.WriteFile(filepath.Join(string(g), file), fmt.Append(nil, value), 0)
}

// stat reads one figure of a file of "name value" lines.
func (g cgroup) stat(file, name string) (int, error) {
	text, err := os.ReadFile(filepath.Join(string(g), file))
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(text)) {
		if value, ok := strings.CutPrefix(line, name+" "); ok {
			return strconv.Atoi(strings.TrimSpace(value))
		}
	}
	return 0, fmt.Errorf("%s/%s has no %s", g, file, name)
}

// cgroups is one group of processes in every hierarchy that the lab uses: the
// v1 controllers for limits, and the v2 tree for its pressure files.
type cgroups struct{ cpu, cpuacct, memory, blkio, unified cgroup }

// labCgroups lie below our own, so that the lab stays inside our limits.
func labCgroups() (cgroups, error) {
	text, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return cgroups{}, err
	}
	own, err := parseCgroups(string(text))
	return own.child("laggard-lab"), err
}

func parseCgroups(procSelfCgroup string) (cgroups, error) {
	var g cgroups
	into := map[string]*cgroup{"cpu": &g.cpu, "cpuacct": &g.cpuacct, "memory": &g.memory, "blkio": &g.blkio, "": &g.unified}
	for line := range strings.Lines(procSelfCgroup) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, path, _ := strings.Cut(rest, ":")
		for controller := range strings.SplitSeq(controllers, ",") {
			if field, ok := into[controller]; ok {
				*field = cgroup(filepath.Join("/sys/fs/cgroup", cmp.Or(controllers, "unified"), path))
			}
		}
	}
	if slices.Contains(g.all(), "") {
		return g, errors.New("the lab needs the cgroup v1 controllers cpu, cpuacct, memory and blkio beside a v2 tree: " +
			"boot with systemd.unified_cgroup_hierarchy=0")
	}
	return g, nil
}

func (g cgroups) all() []cgroup { return []cgroup{g.cpu, g.cpuacct, g.memory, g.blkio, g.unified} }

func (g cgroups) child(name string) cgroups {
	sub := cgroup("/" + name)
	return cgroups{g.cpu + sub, g.cpuacct + sub, g.memory + sub, g.blkio + sub, g.unified + sub}
}

// create makes a child for each host.
func (g cgroups) create() error {
	for _, host := range hosts() {
		for _, dir := range g.child(host).all() {
			if err := os.MkdirAll(string(dir), 0o755); err != nil {
				return err
			}
		}
	}
	// Other work on the machine would be a second fault, so it gets only what the lab leaves.
	return g.cpu.set("cpu.shares", 1<<18)
}

// limit makes the group as small as a worker. disk is "major:minor".
func (g cgroups) limit(s suite, disk string) error {
	return errors.Join(
		g.cpu.set("cpu.cfs_quota_us", int(workerCores*100_000)),
		g.memory.set("memory.limit_in_bytes", s.memory),
		// A task that finds no memory waits for the balloon to shrink, and is not killed.
		g.memory.set("memory.oom_control", 1),
		g.blkio.set("blkio.throttle.read_bps_device", fmt.Sprint(disk, " ", s.diskBPS)),
		g.blkio.set("blkio.throttle.write_bps_device", fmt.Sprint(disk, " ", s.diskBPS)),
	)
}

// remove waits for the last processes to die, and removes what create made.
func (g cgroups) remove(ctx context.Context) error {
	var dirs []cgroup
	for _, host := range hosts() {
		dirs = append(dirs, g.child(host).all()...)
	}
	for _, dir := range append(dirs, g.all()...) {
		err := await(ctx, time.Minute, "the removal of "+string(dir), func() bool {
			err := syscall.Rmdir(string(dir))
			return !errors.Is(err, syscall.EBUSY)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
