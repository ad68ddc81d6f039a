package cli

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"laggard/cmd/internal/doctor"
	"laggard/cmd/internal/terminal"
)

type doctorCommand struct {
	For string `arg:"" optional:"" enum:"both,serve,ship" default:"both" help:"Check only what this command needs: serve or ship."`
}

func (c *doctorCommand) Run(ctx context.Context, s *session) error {
	visit := doctor.Visit{Config: s.cfg, Server: c.For != "ship", Shipper: c.For != "serve", Patience: 30 * time.Second}
	s.log = slog.New(slog.DiscardHandler) // the findings say it all
	visit.Bus = s.connect()
	findings := visit.Run(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	faults := 0
	for _, f := range findings {
		fmt.Fprintf(s.Stdout, "%-8s %-9s %s\n", f.Level, f.Subject, terminal.Safe(f.Text))
		if f.Mend != "" {
			fmt.Fprintf(s.Stdout, "%-18s to mend: %s\n", "", terminal.Safe(f.Mend))
		}
		if f.Level == doctor.Fault {
			faults++
		}
	}
	if faults > 0 {
		return fmt.Errorf("faults found: %d", faults)
	}
	return nil
}
