package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// ErrMisconfigured marks an error that no waiting will mend.
var ErrMisconfigured = errors.New("misconfigured")

// Retry calls try until it succeeds, fails with [ErrMisconfigured], or ctx ends.
// It logs an outage when it begins and ends, and every few minutes in between.
func Retry(ctx context.Context, log *slog.Logger, what string, try func() error) error {
	const remindEvery = 5 * time.Minute
	pauses := backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, MaxInterval: 5 * time.Second, Multiplier: 2, RandomizationFactor: 0.5}
	start := time.Now()
	var logged time.Time
	for {
		err := try()
		if err == nil && !logged.IsZero() {
			log.Info("working again", "what", what, "after", time.Since(start).Round(time.Millisecond))
		}
		if err == nil || errors.Is(err, ErrMisconfigured) {
			return err
		}
		if ctx.Err() == nil && time.Since(logged) > remindEvery {
			log.Warn("failed, and will keep trying", "what", what, "error", err)
			logged = time.Now()
		}
		if !Sleep(ctx, pauses.NextBackOff()) {
			return fmt.Errorf("%s: %w, after: %w", what, ctx.Err(), err)
		}
	}
}
