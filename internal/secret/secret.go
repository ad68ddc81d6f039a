// Package secret keeps passwords and keys out of logs, and out of the config file.
package secret

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// maxFileBytes stops a log or a device that was named by mistake.
const maxFileBytes = 64 << 10

// Text is a secret, or "file:" and the path of a file that holds one. It does
// not show when it is printed, logged or encoded. Use it through [Text.Reveal].
type Text string

// InFile reports whether s names a file, so that only [Text.Reveal] knows the secret.
func (s Text) InFile() bool { return strings.HasPrefix(string(s), "file:") }

// Reveal returns the secret. A file is read now and not with the config, which
// all hosts share: a process needs only the files of the secrets that it uses.
func (s Text) Reveal() (string, error) {
	path, inFile := strings.CutPrefix(string(s), "file:")
	if !inFile {
		return string(s), nil
	}
	file, err := os.Open(strings.TrimSpace(path))
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	text := strings.TrimRight(strings.TrimPrefix(string(content), "\ufeff"), "\r\n")
	switch {
	case err != nil:
		return "", err
	case text == "":
		return "", fmt.Errorf("%s is empty: write the secret in it", file.Name())
	case len(content) > maxFileBytes || strings.ContainsAny(text, "\r\n\x00"):
		return "", fmt.Errorf("%s is not one short line of UTF-8: write only the secret in it", file.Name())
	}
	return text, nil
}

func (s Text) String() string {
	if s == "" {
		return ""
	}
	return "(secret)"
}

// GoString hides the secret from %#v.
func (s Text) GoString() string { return s.String() }

// MarshalText hides the secret from JSON, YAML and slog.
func (s Text) MarshalText() ([]byte, error) { return []byte(s.String()), nil }
