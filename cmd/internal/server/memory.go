package server

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Economise holds the process's memory near what it needs, until ctx ends. Most
// of a large cluster's heap is lasting state, which Go would let garbage double.
func Economise(ctx context.Context) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for tick := time.Tick(time.Second); ; {
		metrics.Read(live)
		debug.SetMemoryLimit(memoryLimit(int64(live[0].Value.Uint64())))
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

// memoryLimit fits a gibibyte while it can. It grows with the heap, since a fixed
// limit would have a larger cluster's server do nothing but collect.
func memoryLimit(live int64) int64 { return max(910<<20, live+live*2/5) }
