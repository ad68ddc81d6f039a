package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// paceCollector lets garbage grow to 32 MiB and a quarter of the live heap, unless GOGC is set. With any
// share alone, a small heap is collected all the time or a large one wastes hundreds of megabytes.
func paceCollector() (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	const percent, floor = 25, 32 << 20
	ballast, before := make([]byte, floor*100/percent), debug.SetGCPercent(percent) // never touched, so never resident
	return func() {
		debug.SetGCPercent(before)
		runtime.KeepAlive(ballast)
	}
}
