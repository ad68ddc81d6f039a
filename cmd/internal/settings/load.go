// Package settings reads a strict YAML document, the environment and flags into a binary's config.
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxFileBytes is far above any real config, and stops a log given by mistake.
const maxFileBytes = 4 << 20

// Load reads settings over the defaults in c. Each of these overrides the one before: the
// file if there is one, the environment, and the assignments, which read "section.key=value".
// The caller validates, after its own changes.
func Load[C any](c *C, path string, environ, assignments []string) error {
	if path != "" {
		if err := readFile(c, path); err != nil {
			return fmt.Errorf("config %s: %w", path, err)
		}
	}
	if err := readEnvironment(c, environ); err != nil {
		return err
	}
	for _, assignment := range assignments {
		key, value, ok := strings.Cut(assignment, "=")
		if !ok {
			return fmt.Errorf("--set %q: write section.key=value", assignment)
		}
		if err := assign(c, key, value); err != nil {
			return fmt.Errorf("--set %s: %w", key, err)
		}
	}
	return nil
}

// In names the section that a mistake is in.
func In(section string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", section, err)
	}
	return nil
}

func readFile[C any](c *C, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	switch {
	case err != nil:
		return errors.Unwrap(err)
	case len(text) > maxFileBytes:
		return fmt.Errorf("it is over %d MiB, so it is no config", maxFileBytes>>20)
	}
	return decode(c, text)
}

func assign[C any](c *C, key, value string) error {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: value}
	if value == "" {
		node.Tag = "!!str" // or it would be null, which leaves a setting as it is
	}
	if strings.HasPrefix(value, "[") {
		if err := yaml.Unmarshal([]byte(value), node); err != nil {
			return err
		}
		node = node.Content[0]
	}
	for _, name := range slices.Backward(strings.Split(key, ".")) {
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: name}, node}}
	}
	text, err := yaml.Marshal(node)
	if err != nil {
		return err
	}
	if err := decode(c, text); err != nil {
		return errors.New(lineNumber.ReplaceAllString(err.Error(), ""))
	}
	return nil
}

func decode[C any](c *C, text []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	for {
		// Every document is read: settings after a stray "---" must not go unheeded.
		if err := decoder.Decode(c); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return reword(err)
		}
	}
}

const (
	wantTime   = "write a time with its unit, such as 90s, 5m or 720h"
	wantNumber = "write a number, such as 6 or 1.5"
	wantWhole  = "write a whole number"
	wantLevel  = "write debug, info, warn or error"
	wantBool   = "write true or false"
)

var (
	lineNumber = regexp.MustCompile(`line \d+: `)
	// The library speaks of Go types, and quotes values, which may be secrets.
	rewordings = []struct {
		pattern *regexp.Regexp
		with    string
	}{
		{regexp.MustCompile(`^yaml: (unmarshal errors:\n  )?`), ""},
		{regexp.MustCompile(`field (.+) not found in type \S+`), `there is no setting "$1" here: docs/configuration.md lists them, all in lower case`},
		{regexp.MustCompile(`cannot unmarshal .* into \[\]\S+`), "write a list, such as [a, b]"},
		{regexp.MustCompile(`cannot unmarshal .* into time\.Duration`), wantTime},
		{regexp.MustCompile(`cannot unmarshal .* into int\d*`), wantWhole},
		{regexp.MustCompile(`cannot unmarshal .* into float\d*`), wantNumber},
		{regexp.MustCompile(`slog: level string .*`), wantLevel},
		{regexp.MustCompile(`cannot unmarshal .* into bool`), wantBool},
		{regexp.MustCompile(`cannot unmarshal .* into (map\S+|\S+\.(\w*Config|Log|TLS|SASL))`), "write indented lines of key: value"},
		{regexp.MustCompile(`cannot unmarshal .* into \S+`), "write one value"},
		{regexp.MustCompile(`found character that cannot start any token`), "indent with spaces, not tabs, and quote a value that begins with @, ` or %"},
	}
)

func reword(err error) error {
	text := err.Error()
	for _, r := range rewordings {
		text = r.pattern.ReplaceAllString(text, r.with)
	}
	return errors.New(text)
}
