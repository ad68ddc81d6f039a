package cli

import (
	"fmt"

	"laggard/processors/detect"
)

// methodFlag chooses the rules of both analyze and serve.
type methodFlag struct {
	Method string `placeholder:"METHOD" help:"default, or paper for the paper's rule as printed."`
}

func (f methodFlag) checkMethod() error {
	rules := detect.DefaultConfig()
	setIfGiven(&rules.Method, f.Method)
	if err := rules.Validate(); err != nil {
		return fmt.Errorf("--%w", err)
	}
	return nil
}
