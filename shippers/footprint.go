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
		m.partition()
		m.advise(unix.MADV_DONTNEED)
	}
}

type mapping struct{ start, end uintptr }

func (m mapping) advise(advice uintptr) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.start, m.end-m.start, advice) // a failure only costs memory
}

// partition keeps one touch from mapping 2 MiB of the server's code again, as
// newer kernels do, but never past a mapping's end. Advice that changes nothing,
// since a dump leaves these pages out anyway, makes each stripe a mapping.
func (m mapping) partition() {
	const (
		stripe   = 64 << 10 // what older kernels map
		dontDump = 16       // MADV_DONTDUMP, which only Linux names
	)
	for at := m.start&^(stripe-1) + stripe; at < m.end; at += 2 * stripe {
		mapping{at, min(at+stripe, m.end)}.advise(dontDump)
	}
}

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
