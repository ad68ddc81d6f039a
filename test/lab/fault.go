package main

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// fault is the resource that a process outside YARN takes from a worker.
type fault string

const (
	cpuFault    fault = "cpu"
	memoryFault fault = "memory"
	ioFault     fault = "io"
)

// inject starts the fault on a worker.
func (l lab) inject(ctx context.Context, f fault, host string) (*process, error) {
	commands := map[fault][]string{
		cpuFault:    strings.Fields("stress-ng --cpu 4"),
		memoryFault: {l.cache.work(balloonName), string(l.groups.child(host).memory)},
		ioFault:     {l.cache.work(diskHogName)},
	}
	return l.start(ctx, host, "fault", commands[f]...)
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
func diskHog() error {
	const waiting = 5
	failed := make(chan error)
	for range waiting {
		go func() { failed <- hammer(unix.Pread) }()
		go func() { failed <- hammer(unix.Pwrite) }()
	}
	return <-failed
}

func hammer(transfer func(fd int, block []byte, offset int64) (int, error)) error {
	file, err := unix.Open(".", unix.O_TMPFILE|unix.O_RDWR|unix.O_DIRECT, 0o600)
	if err != nil {
		return err
	}
	block, err := allocate(1 << 20)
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
func balloon(memory cgroup) error {
	const (
		spare = 28 << 20
		step  = 2 << 20
	)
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
	text, err := os.ReadFile(string(memory) + "/memory.usage_in_bytes")
	if err != nil {
		return 0, err
	}
	used, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return workerMemory - used + cached, err
}
