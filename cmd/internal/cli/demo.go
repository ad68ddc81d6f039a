package cli

import (
	"context"
	"log/slog"
	"os"

	"golang.org/x/term"

	"laggard/cmd/internal/config"
	"laggard/cmd/internal/demo"
)

type demoCommand struct {
	speedFlag
}

func (c *demoCommand) check(config.Config) error { return c.pace().Validate() }

func (c *demoCommand) Run(ctx context.Context, s *session) error {
	// The story on standard output is the point, so the log keeps to trouble.
	if s.cfg.Log.Level == slog.LevelInfo {
		s.cfg.Log.Level = slog.LevelWarn
	}
	file, ok := s.Stdout.(*os.File)
	watched := ok && term.IsTerminal(int(file.Fd()))
	return demo.Demo{Config: s.cfg, Speed: c.Speed, Linger: watched, Out: s.Stdout, Log: s.cfg.Log.Logger(s.Stderr)}.Run(ctx)
}
