package settings

import (
	"fmt"
	"io"
	"log/slog"
)

// Log says what Laggard's own log holds.
type Log struct {
	// Level is debug, info, warn or error.
	Level slog.Level `yaml:"level"`
	// Format is text (key=value) or json.
	Format string `yaml:"format"`
}

// DefaultLog is text, from info up.
func DefaultLog() Log { return Log{Level: slog.LevelInfo, Format: "text"} }

// Validate reports an unknown format.
func (l Log) Validate() error {
	if l.Format != "text" && l.Format != "json" {
		return fmt.Errorf("format %q: use text or json", l.Format)
	}
	return nil
}

// Logger returns a logger that writes to w.
func (l Log) Logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: l.Level}
	if l.Format == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}
