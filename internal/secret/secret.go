// Package secret keeps passwords and keys out of logs.
package secret

// Text is a string that does not show when it is printed, logged or encoded.
type Text string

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
