package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// fault is what a worker is made to lack.
type fault string

const (
	cpuFault     fault = "cpu"
	memoryFault  fault = "memory"
	ioFault      fault = "io"
	networkFault fault = "network"
	shuffleFault fault = "shuffle"
)

// inject starts the run's fault on its worker. The strength is a number of busy
// processes, the MiB left for the page cache, the KiB of a request, or kbit/s.
func (l lab) inject(ctx context.Context, r run) (lift func() error, _ error) {
	strength := func(strong int) string { return strconv.Itoa(cmp.Or(r.strength, strong)) }
	var command []string
	switch r.fault {
	case networkFault:
		return throttle(ctx, r.host, r.strength)
	case shuffleFault:
		return func() error { return l.startShuffleService(ctx, r.host) }, l.shuffle[r.host].stop(ctx)
	case cpuFault:
		command = []string{"stress-ng", "--cpu", strength(4)}
	case memoryFault:
		command = []string{l.cache.work(balloonName), string(l.groups.child(r.host).memory), strength(28)}
	case ioFault:
		command = []string{l.cache.work(diskHogName), strconv.Itoa(l.diskQueue), strength(1024)}
	}
	hog, err := l.start(ctx, r.host, "fault", command...)
	return func() error { return hog.stop(ctx) }, err
}

// Under these names, this program is a fault.
const (
	balloonName = "memory-hog"
	diskHogName = "disk-hog"
)

// installHogs copies this program to where no worker is charged for its pages.
func (l lab) installHogs(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return errors.Join(execute(ctx, "cp", self, l.cache.work(balloonName)), os.Link(l.cache.work(balloonName), l.cache.work(diskHogName)))
}

// diskHog keeps large requests waiting at the disk in both directions, and each
// small one of a task queues behind them. It takes neither CPU nor page cache.
func diskHog(queue, requestKiB string) error {
	waiting, err := strconv.Atoi(queue)
	if err != nil {
		return err
	}
	size, err := strconv.Atoi(requestKiB)
	if err != nil {
		return err
	}
	failed := make(chan error)
	for range waiting {
		go func() { failed <- hammer(unix.Pread, size<<10) }()
		go func() { failed <- hammer(unix.Pwrite, size<<10) }()
	}
	return <-failed
}

func hammer(transfer func(fd int, block []byte, offset int64) (int, error), size int) error {
	file, err := unix.Open(".", unix.O_TMPFILE|unix.O_RDWR|unix.O_DIRECT, 0o600)
	if err != nil {
		return err
	}
	block, err := allocate(size)
	if err != nil {
		return err
	}
	for _, err = unix.Pwrite(file, block, 0); err == nil; {
		_, err = transfer(file, block, 0)
	}
	return err
}

// allocate returns resident memory that starts on a page, as direct I/O needs.
func allocate(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_POPULATE)
}

// balloon holds all of a worker's memory that its processes do not, but for too
// little page cache: the code and data of tasks are then read from disk again
// and again. A hog of fixed size would either leave plenty between two tasks or
// have one killed, and one that keeps touching its memory is a CPU fault.
func balloon(memory cgroup, spareMiB string) error {
	const step = 2 << 20
	spare, err := strconv.Atoi(spareMiB)
	if err != nil {
		return err
	}
	spare <<= 20
	var held [][]byte
	for ; ; time.Sleep(50 * time.Millisecond) {
		left, err := roomForCache(memory)
		if err != nil {
			return err
		}
		for ; left < spare && len(held) > 0; left += step {
			if err := unix.Munmap(held[len(held)-1]); err != nil {
				return err
			}
			held = held[:len(held)-1]
		}
		// It grows by halves, so as not to take what a task has taken meanwhile.
		for range (left - spare) / step / 2 {
			block, err := allocate(step)
			if err != nil {
				return err
			}
			held = append(held, block)
		}
	}
}

// roomForCache is the worker's memory less all that cannot be evicted.
func roomForCache(memory cgroup) (int, error) {
	cached, err := memory.stat("memory.stat", "cache")
	if err != nil {
		return 0, err
	}
	limit, err := memory.stat("memory.stat", "hierarchical_memory_limit")
	if err != nil {
		return 0, err
	}
	text, err := os.ReadFile(string(memory) + "/memory.usage_in_bytes")
	if err != nil {
		return 0, err
	}
	used, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return limit - used + cached, err
}
