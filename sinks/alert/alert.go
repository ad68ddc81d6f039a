package alert

import (
	"context"
	"errors"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"

	"laggard/internal/bus"
	"laggard/internal/secret"
	"laggard/topics"
)

type AlertmanagerConfig struct {
	Addresses []string `yaml:"addresses"`
}

func DefaultAlertmanagerConfig() AlertmanagerConfig { return AlertmanagerConfig{} }

func (c AlertmanagerConfig) Validate() error { return nil }

type WebhookConfig struct {
	URL secret.Text `yaml:"url"`
}

func DefaultWebhookConfig() WebhookConfig { return WebhookConfig{} }

func (c WebhookConfig) Validate() error { return nil }

func RunAlertmanager(ctx context.Context, cfg AlertmanagerConfig, cluster topics.Cluster, b *bus.Bus, reg prometheus.Registerer, log *slog.Logger) error {
	return errors.ErrUnsupported
}

func RunWebhook(ctx context.Context, cfg WebhookConfig, cluster topics.Cluster, b *bus.Bus, reg prometheus.Registerer, log *slog.Logger) error {
	return errors.ErrUnsupported
}
