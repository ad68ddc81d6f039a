package cli

import (
	"context"
	"log/slog"

	"laggard/internal/demo"
)

type demoCommand struct {
	Speed float64 `default:"10" help:"How many times faster than life to play."`
}

func (c *demoCommand) Run(ctx context.Context, s *session) error {
	// The story on standard output is the point, so the log keeps to trouble.
	if s.cfg.Log.Level == slog.LevelInfo {
		s.cfg.Log.Level = slog.LevelWarn
	}
	return demo.Run(ctx, s.cfg, c.Speed, s.Stdout, s.cfg.Log.Logger(s.Stderr))
}
