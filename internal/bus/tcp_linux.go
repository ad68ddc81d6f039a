package bus

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// limitUnacknowledged covers a connection with data in flight, on which no keepalive is sent.
func limitUnacknowledged(_, _ string, conn syscall.RawConn) error {
	return conn.Control(func(fd uintptr) {
		// A sandbox may refuse it, and the libraries' own timeouts then remain.
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(deadAfter.Milliseconds()))
	})
}
