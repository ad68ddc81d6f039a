// Package config gathers every part's settings into one strict YAML document.
package config

import (
	"errors"
	"fmt"
	"log/slog"

	"laggard/internal/broker"
	"laggard/internal/bus"
	"laggard/internal/inventory"
	"laggard/internal/monitor"
	"laggard/processors/detect"
	"laggard/processors/diagnose"
	"laggard/processors/window"
	"laggard/shippers"
	"laggard/shippers/relay"
	"laggard/sinks/alert"
	"laggard/sinks/elastic"
	"laggard/sinks/kibana"
	"laggard/sinks/web"
	"laggard/topics"
)

// Config is all that can be set. One file serves every command on every host.
type Config struct {
	Cluster       topics.Cluster           `yaml:"cluster"`
	Log           Log                      `yaml:"log" envPrefix:"LOG_"`
	Kafka         bus.Config               `yaml:"kafka" envPrefix:"KAFKA_"`
	Embedded      broker.Config            `yaml:"embedded" envPrefix:"EMBEDDED_"`
	Shipper       shippers.Config          `yaml:"shipper" envPrefix:"SHIPPER_"`
	Windows       window.Config            `yaml:"windows" envPrefix:"WINDOWS_"`
	Detection     detect.Config            `yaml:"detection" envPrefix:"DETECTION_"`
	Diagnosis     diagnose.Config          `yaml:"diagnosis" envPrefix:"DIAGNOSIS_"`
	Inventory     inventory.Config         `yaml:"inventory" envPrefix:"INVENTORY_"`
	Elasticsearch elastic.Config           `yaml:"elasticsearch" envPrefix:"ELASTICSEARCH_"`
	Relay         relay.Config             `yaml:"relay" envPrefix:"RELAY_"`
	HTTP          monitor.Config           `yaml:"http" envPrefix:"HTTP_"`
	Page          web.Config               `yaml:"page" envPrefix:"PAGE_"`
	Kibana        kibana.Config            `yaml:"kibana" envPrefix:"KIBANA_"`
	Alertmanager  alert.AlertmanagerConfig `yaml:"alertmanager" envPrefix:"ALERTMANAGER_"`
	Webhook       alert.WebhookConfig      `yaml:"webhook" envPrefix:"WEBHOOK_"`
}

// Default returns the settings that hold where nothing is said.
func Default() Config {
	return Config{
		Cluster:       "default",
		Log:           Log{Level: slog.LevelInfo, Format: "text"},
		Kafka:         bus.DefaultConfig(),
		Embedded:      broker.Config{Listen: "127.0.0.1:9092"},
		Shipper:       shippers.DefaultConfig(),
		Windows:       window.DefaultConfig(),
		Detection:     detect.DefaultConfig(),
		Diagnosis:     diagnose.DefaultConfig(),
		Elasticsearch: elastic.DefaultConfig(),
		Relay:         relay.DefaultConfig(),
		HTTP:          monitor.Config{Listen: "127.0.0.1:9480"},
		Page:          web.DefaultConfig(),
		Kibana:        kibana.DefaultConfig(),
		Alertmanager:  alert.DefaultAlertmanagerConfig(),
		Webhook:       alert.DefaultWebhookConfig(),
	}
}

// Validate reports every section that cannot work, by its name.
func (c Config) Validate() error {
	in := func(section string, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", section, err)
		}
		return nil
	}
	return errors.Join(
		c.Cluster.Validate(),
		in("log", c.Log.Validate()),
		in("kafka", c.Kafka.Validate()),
		in("shipper", c.Shipper.Validate()),
		in("windows", c.Windows.Validate()),
		in("detection", c.Detection.Validate()),
		in("diagnosis", c.Diagnosis.Validate()),
		in("elasticsearch", c.Elasticsearch.Validate()),
		in("relay", c.Relay.Validate()),
		in("http", c.HTTP.Validate()),
		in("page", c.Page.Validate()),
		in("kibana", c.Kibana.Validate()),
		in("alertmanager", c.Alertmanager.Validate()),
		in("webhook", c.Webhook.Validate()),
	)
}
