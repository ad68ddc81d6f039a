package web

import (
	"context"
	"log/slog"
	"net/http"

	"laggard/internal/bus"
	"laggard/topics"
)

type Config struct{}

func DefaultConfig() Config { return Config{} }

func (c Config) Validate() error { return nil }

func Run(ctx context.Context, cfg Config, cluster topics.Cluster, b *bus.Bus, mux *http.ServeMux, log *slog.Logger) error {
	return nil
}
