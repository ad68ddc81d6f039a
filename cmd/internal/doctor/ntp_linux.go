package doctor

import (
	"context"

	"golang.org/x/sys/unix"
)

// synchronized asks the kernel, which any NTP daemon keeps informed.
func synchronized(context.Context) []Finding {
	switch state, err := unix.Adjtimex(&unix.Timex{}); {
	case err != nil:
		return []Finding{clock.found(Skipped, "the kernel does not say whether NTP runs: %v", err)}
	case state == unix.TIME_ERROR:
		return []Finding{clock.found(Warning, "not synchronized").mend("run chrony or systemd-timesyncd")}
	}
	return []Finding{clock.found(OK, "synchronized")}
}
