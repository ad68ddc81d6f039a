// Package program is how Laggard's binaries name themselves, complain and exit.
package program

import (
	"fmt"
	"io"
	"runtime"
	"strings"

	"laggard/cmd/internal/terminal"
)

// Exit codes.
const (
	ExitFailed = 1
	ExitUsage  = 2
	ExitSignal = 130
)

// version is set by the Makefile.
var version = "unversioned"

// Version is what --version prints.
func Version(name string) string {
	return fmt.Sprintf("%s %s (%s %s/%s)", name, version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// Complain prints each line of err after the binary's name.
func Complain(w io.Writer, name string, err error) {
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(w, name+":", terminal.Safe(strings.TrimSpace(line)))
	}
}
