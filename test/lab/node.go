package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const master = "master"

func workers() []string { return []string{"worker1", "worker2", "worker3", "worker4", "worker5"} }
func hosts() []string   { return append([]string{master}, workers()...) }

// lab is the inside of the sandbox.
type lab struct {
	options
	groups   cgroups
	javaHome string
	shuffle  map[string]*process // Spark's service, by worker
}

// home is where each host sees its own disk. The path is the same on all, since
// a class archive is good only for the class path that it was made with.
func (l lab) home(part ...string) string { return l.cache.work("node", filepath.Join(part...)) }

// start runs a command under the host's name, in its cgroups and network, and on its disk.
func (l lab) start(ctx context.Context, host, name string, command ...string) (*process, error) {
	// Only a sysfs that is mounted in a network shows that network's links.
	const enter = `hostname "$1"; mount -t sysfs sysfs "$3"; mount --rbind /sys/fs/cgroup "$3/fs/cgroup"; mount --move "$3" /sys
		mount --bind "$2" "$3"; cd "$3"; for g in $4; do echo $$ > "$g/cgroup.procs"; done; shift 4; exec "$@"`
	var groups strings.Builder
	for _, g := range l.groups.child(host).all() {
		fmt.Fprintln(&groups, g)
	}
	log, err := os.Create(l.cache.logs(host, name+".log"))
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, "nsenter", append([]string{
		"--net=" + l.network(host), "unshare", "--uts", "--mount", "sh", "-ec", enter, "sh", host, l.cache.work(host), l.home(), groups.String(),
	}, command...)...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "TZ=UTC", "HOME=" + l.home(), "JAVA_HOME=" + l.javaHome,
		"HADOOP_HOME=" + l.home(), "HADOOP_CONF_DIR=" + l.home("conf"), "SPARK_HOME=" + filepath.Join(l.cache.spark(), "pyspark"),
	}
	cmd.Stdout, cmd.Stderr = log, log
	p, err := launch(cmd, log.Name())
	return p, errors.Join(err, log.Close())
}

// do runs a command on the master to its end.
func (l lab) do(ctx context.Context, name string, command ...string) error {
	p, err := l.start(ctx, master, name, command...)
	if err != nil {
		return err
	}
	return p.wait()
}

// buildMachine gives the sandbox its network, host names and scratch space.
func (l lab) buildMachine(ctx context.Context) error {
	names := []byte("127.0.0.1 localhost\n")
	errs := []error{os.RemoveAll(l.cache.logs()), os.MkdirAll(l.cache.work(), 0o755)}
	for _, host := range hosts() {
		names = fmt.Appendf(names, "%s %s\n", address(host), host)
		errs = append(errs, os.MkdirAll(l.cache.logs(host), 0o755))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := execute(ctx, "mount", "-t", "tmpfs", "-o", "mode=755,size=8g", "lab", l.cache.work()); err != nil {
		return err
	}
	return errors.Join(
		os.Mkdir(l.home(), 0o755),
		writeFile(l.cache.work("hosts"), string(names)),
		execute(ctx, "mount", "--bind", l.cache.work("hosts"), "/etc/hosts"),
		l.buildNetwork(ctx),
	)
}

// buildWorker gives a worker a disk, with its own copy of Hadoop so that its
// page cache is its own too. The image is in memory and allocated here, so the
// throttle alone sets the disk's speed, and the worker is not charged for it.
func (l lab) buildWorker(ctx context.Context, host string) error {
	disk := l.cache.work(host)
	image := disk + ".img"
	for _, command := range [][]string{
		{"mkdir", disk},
		{"truncate", "-s", "1G", image},
		{"mkfs.ext4", "-qF", "-O", "^has_journal", "-E", "lazy_itable_init=0", image},
		{"fallocate", "-l", "1G", image},
		{"mount", "-o", "loop", image, disk},
		{"cp", "-a", l.cache.hadoop() + "/.", disk},
		{"umount", disk}, // forgets the copy's cached pages
		// cgroup v1 throttles only the writes that a process waits for.
		{"mount", "-o", "loop,sync,noatime", image, disk},
	} {
		if err := execute(ctx, command...); err != nil {
			return err
		}
	}
	return nil
}

// refreshWorker reads Hadoop into the worker's page cache, and then sets its
// limits. With a cold cache its first maps would take twice as long.
func (l lab) refreshWorker(ctx context.Context, host string) error {
	var stat unix.Stat_t
	if err := unix.Stat(l.cache.work(host), &stat); err != nil {
		return fmt.Errorf("the disk of %s: %w", host, err)
	}
	group, disk := l.groups.child(host), fmt.Sprintf("%d:%d", unix.Major(stat.Dev), unix.Minor(stat.Dev))
	if err := group.blkio.set("blkio.throttle.read_bps_device", disk+" 0"); err != nil {
		return err
	}
	files := classArchive + " lib/*"
	if l.eventLogs {
		files = "lib/* $(find data/dfs -name 'blk_*')" // Spark's tasks read the table
	}
	reader, err := l.start(ctx, host, "refresh", "sh", "-c", "cat "+files+" >/dev/null")
	if err != nil {
		return err
	}
	return errors.Join(reader.wait(), group.limit(l.suite, disk))
}
