package cli

import "errors"

type setupCommand struct{}

func (c *setupCommand) Run(s *session) error { return errors.ErrUnsupported }
