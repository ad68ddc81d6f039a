//go:build !linux

package bus

import "syscall"

func limitUnacknowledged(string, string, syscall.RawConn) error { return nil }
