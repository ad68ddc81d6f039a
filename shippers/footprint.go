package shippers

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"golang.org/x/sys/unix"
)

// Shrink fits a process that only ships to its small job.
func Shrink() {
	// Each of a worker's many cores would get its own caches, and a thread to wake.
	runtime.GOMAXPROCS(1)
	runtime.MemProfileRate = 0
	debug.SetGCPercent(50)

	// Initialising every package has paged in most of the binary, and most of
	// that is the server's. What a shipper uses is paged in again.
	binary, _ := os.Executable()
	smaps, _ := os.ReadFile("/proc/self/smaps")
	for _, m := range untouched(string(smaps), binary) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.start, m.end-m.start, unix.MADV_DONTNEED) // a failure only costs memory
	}
}

type mapping struct{ start, end uintptr }

// untouched lists the read-only mappings of a file that still equal the file.
// One that a loader has patched would lose its patches if it were dropped.
func untouched(smaps, file string) (mappings []mapping) {
	var m mapping
	var readOnly bool
	for line := range strings.Lines(smaps) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &m.start, &m.end)
			readOnly = err == nil && strings.HasPrefix(fields[1], "r-") && strings.HasSuffix(line, " "+file+"\n")
		case readOnly && fields[0] == "Anonymous:" && fields[1] == "0":
			mappings = append(mappings, m)
		}
	}
	return mappings
}
