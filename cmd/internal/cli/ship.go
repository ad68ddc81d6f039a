package cli

import (
	"context"

	"laggard/cmd/internal/config"
	"laggard/internal/monitor"
	"laggard/shippers"
)

type shipCommand struct {
	LogDirs  []string `placeholder:"DIR" help:"The folders of yarn.nodemanager.log-dirs."`
	StateDir string   `placeholder:"DIR" help:"Where to keep the checkpoint."`
	Host     string   `placeholder:"NAME" help:"This node's name as YARN spells it."`
	Zone     string   `placeholder:"ZONE" help:"The time zone of the logs' stamps. The default is this node's."`
}

func (c *shipCommand) override(cfg *config.Config) {
	if len(c.LogDirs) > 0 {
		cfg.Shipper.LogDirs = c.LogDirs
	}
	setIfGiven(&cfg.Shipper.StateDir, c.StateDir)
	setIfGiven(&cfg.Shipper.Host, c.Host)
	setIfGiven(&cfg.Shipper.Zone, c.Zone)
}

func (c *shipCommand) Run(ctx context.Context, s *session) error {
	shippers.Shrink()
	b := s.connect()
	defer b.Close()
	m := monitor.New(func(ctx context.Context) error { return b.Ping(ctx, s.cfg.Cluster.Samples()) })
	defer m.Start(ctx, s.cfg.Shipper.Listen, s.log)()
	return s.stopped(ctx, shippers.Run(ctx, s.cfg.Shipper, s.cfg.Cluster, b, m.Registry, s.log))
}
