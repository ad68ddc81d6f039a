// Package web is the built-in page, and the JSON API under it.
//
// A [Store] holds a short history of every node. [Run] fills it from Kafka and
// serves it; an analysis fills it directly, and writes it as one file.
package web

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"laggard/internal/bus"
	"laggard/internal/naming"
	"laggard/topics"
)

// Config holds the settings of the page.
type Config struct {
	// History is the least time that the heat map spans. A longer one takes no
	// more memory, and is coarser.
	History time.Duration `yaml:"history"`
}

// DefaultConfig shows an hour.
func DefaultConfig() Config { return Config{History: time.Hour} }

// Validate reports a history that cannot work.
func (c Config) Validate() error {
	if c.History < columns*topics.Window || c.History > 30*24*time.Hour {
		return fmt.Errorf("history is %s: use 15m to 720h", c.History)
	}
	return nil
}

// Run adds the page and its API to mux, and keeps them current until ctx ends.
func Run(ctx context.Context, cfg Config, cluster topics.Cluster, b *bus.Bus, mux *http.ServeMux, log *slog.Logger) error {
	return RunWith(ctx, naming.None, cfg, cluster, b, mux, log)
}

// RunWith is [Run], with each sample's host given its own name.
func RunWith(ctx context.Context, names naming.Source, cfg Config, cluster topics.Cluster, b *bus.Bus, mux *http.ServeMux, log *slog.Logger) error {
	f := newFeed(NewStore(cluster, cfg.History), log)
	f.names = names
	route(mux, f.store, f.freshness)
	f.run(ctx, b)
	return nil
}
