package cli

import "errors"

type doctorCommand struct{}

func (c *doctorCommand) Run(s *session) error { return errors.ErrUnsupported }
