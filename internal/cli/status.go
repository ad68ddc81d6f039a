package cli

import "errors"

type statusCommand struct{}

func (c *statusCommand) Run(s *session) error { return errors.ErrUnsupported }
