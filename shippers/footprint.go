package shippers

import (
	"runtime"
	"runtime/debug"
)

// Shrink fits the Go runtime to a process that only ships.
func Shrink() {
	// Each of a worker's many cores would get its own caches, and a thread to wake.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(50)
}
