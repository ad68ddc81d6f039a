package main

import (
	"context"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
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
		// Each write of a task queues behind these.
		ioFault: strings.Fields("stress-ng --hdd 7 --hdd-bytes 64m --hdd-write-size 1m --hdd-opts direct,wr-seq"),
	}
	return l.start(ctx, host, "fault", commands[f]...)
}

// balloonName is the name under which this program is the memory fault.
const balloonName = "memory-hog"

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
			if err := syscall.Munmap(held[len(held)-1]); err != nil {
				return err
			}
			held = held[:len(held)-1]
		}
		// It grows by halves, so as not to take what a task has taken meanwhile.
		for range (left - spare) / step / 2 {
			block, err := syscall.Mmap(-1, 0, step, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON|syscall.MAP_POPULATE)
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
