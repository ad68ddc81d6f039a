package cli

import (
	"fmt"
	"runtime"
)

// version is set by the Makefile.
var version = "unversioned"

func versionLine() string {
	return fmt.Sprintf("laggard %s (%s %s/%s)", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

type versionCommand struct{}

func (versionCommand) Run(s *session) error {
	_, err := fmt.Fprintln(s.Stdout, versionLine())
	return err
}
