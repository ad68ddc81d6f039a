package cli

import (
	"fmt"
	"runtime"
)

// version is set by the Makefile.
var version = "unversioned"

type versionCommand struct{}

func (versionCommand) Run(s *session) error {
	_, err := fmt.Fprintf(s.Stdout, "laggard %s (%s %s/%s)\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
