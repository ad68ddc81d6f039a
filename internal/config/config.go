// Package config gathers every part's settings into one strict YAML document.
package config

import (
	"errors"
	"fmt"
	"log/slog"

	"laggard/internal/broker"
	"laggard/internal/bus"
	"laggard/processors/detect"
	"laggard/processors/diagnose"
	"laggard/processors/window"
	"laggard/shippers"
	"laggard/sinks/elastic"
	"laggard/topics"
)

// Config is all that can be set. One file serves every command on every host.
type Config struct {
	Cluster       topics.Cluster  `yaml:"cluster"`
	Log           Log             `yaml:"log" envPrefix:"LOG_"`
	Kafka         bus.Config      `yaml:"kafka" envPrefix:"KAFKA_"`
	Embedded      broker.Config   `yaml:"embedded" envPrefix:"EMBEDDED_"`
	Shipper       shippers.Config `yaml:"shipper" envPrefix:"SHIPPER_"`
	Windows       window.Config   `yaml:"windows" envPrefix:"WINDOWS_"`
	Detection     detect.Config   `yaml:"detection" envPrefix:"DETECTION_"`
	Diagnosis     diagnose.Config `yaml:"diagnosis" envPrefix:"DIAGNOSIS_"`
	Elasticsearch elastic.Config  `yaml:"elasticsearch" envPrefix:"ELASTICSEARCH_"`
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
	)
}
