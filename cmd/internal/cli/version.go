package cli

import (
	"fmt"

	"laggard/cmd/internal/program"
)

type versionCommand struct{}

func (versionCommand) Run(s *session) error {
	_, err := fmt.Fprintln(s.Stdout, program.Version(name))
	return err
}
