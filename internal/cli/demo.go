package cli

import (
	"context"
	"log/slog"
	"os"

	"golang.org/x/term"

	"laggard/internal/demo"
)

type demoCommand struct {
	Speed float64 `default:"10" help:"How many times faster than life to play; 0 is as fast as Kafka takes it."`
}

func (c *demoCommand) Run(ctx context.Context, s *session) error {
	// The story on standard output is the point, so the log keeps to trouble.
	if s.cfg.Log.Level == slog.LevelInfo {
		s.cfg.Log.Level = slog.LevelWarn
	}
	file, ok := s.Stdout.(*os.File)
	watched := ok && term.IsTerminal(int(file.Fd()))
	return demo.Demo{Config: s.cfg, Speed: c.Speed, Linger: watched, Out: s.Stdout, Log: s.cfg.Log.Logger(s.Stderr)}.Run(ctx)
}
