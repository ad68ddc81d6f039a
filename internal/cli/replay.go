package cli

import (
	"context"

	"laggard/internal/server"
	"laggard/shippers/replay"
)

type replayCommand struct {
	recordingFlags
	Speed float64 `default:"10" help:"How many times faster than life to play; 0 is as fast as Kafka takes it."`
}

func (c *replayCommand) Run(ctx context.Context, s *session) error {
	pace := replay.DefaultConfig()
	pace.Speed = c.Speed
	if err := pace.Validate(); err != nil {
		return err
	}
	input, err := c.open(ctx, s)
	if err != nil {
		return err
	}
	defer input.Close()
	b := s.connect()
	defer b.Close()
	if err := server.CreateTopics(ctx, s.cfg, b, s.log); err != nil {
		return err
	}
	return replay.Run(ctx, pace, s.cfg.Cluster, b, input.Events(), input.samples, s.log)
}
