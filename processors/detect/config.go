package detect

import (
	"errors"
	"fmt"
	"path"

	"laggard/topics"
)

// Config holds the settings of the detection rules.
type Config struct {
	// Method is "default", or "paper" for the paper's rule as printed.
	Method topics.Method `yaml:"method"`
	// PaperScore is the reading of the paper's score, whose formula is lost.
	PaperScore Reading `yaml:"paper_score"`
	// MinSlowdown is how much slower than its peers a node must be to be called slow.
	MinSlowdown float64 `yaml:"min_slowdown"`
	// Groups maps a name to host patterns, such as "old-*". A node in a group
	// is compared with that group, whatever its hardware.
	Groups map[string][]string `yaml:"groups" env:"-"`
}

// DefaultConfig returns the settings that every published figure was measured with.
func DefaultConfig() Config {
	return Config{Method: topics.Default, PaperScore: StandardError, MinSlowdown: 1.35}
}

// Validate reports each setting that cannot work.
func (c Config) Validate() error {
	var errs []error
	if c.Method != topics.Default && c.Method != topics.Paper {
		errs = append(errs, fmt.Errorf("method %q: use %s or %s", c.Method, topics.Default, topics.Paper))
	}
	if c.PaperScore != SampleSD && c.PaperScore != PopulationSD && c.PaperScore != StandardError {
		errs = append(errs, fmt.Errorf("paper_score %q: use %s, %s or %s", c.PaperScore, SampleSD, PopulationSD, StandardError))
	}
	if !(c.MinSlowdown >= 1.2) {
		errs = append(errs, fmt.Errorf("min_slowdown %v: use 1.2 or more, since healthy nodes differ by nearly that", c.MinSlowdown))
	}
	for name, patterns := range c.Groups {
		for _, pattern := range patterns {
			if _, err := path.Match(pattern, ""); err != nil {
				errs = append(errs, fmt.Errorf("groups.%s: %q is no host pattern: use *, ? and [0-9] as a shell does", name, pattern))
			}
		}
	}
	return errors.Join(errs...)
}
