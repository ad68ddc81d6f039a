// Package kibana keeps an import path working.
//
// Deprecated: use [laggard/sinks/kibana].
package kibana

import (
	"context"
	"io"

	"laggard/sinks/kibana"
	"laggard/topics"
)

// Config is [kibana.Config].
type Config = kibana.Config

// DefaultConfig is [kibana.DefaultConfig].
func DefaultConfig() Config { return kibana.DefaultConfig() }

// Import is [kibana.Import].
func Import(ctx context.Context, cfg Config, cluster topics.Cluster) (overview string, _ error) {
	return kibana.Import(ctx, cfg, cluster)
}

// Write is [kibana.Write].
func Write(w io.Writer, cluster topics.Cluster) error { return kibana.Write(w, cluster) }
