package deployed_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"laggard/cmd/internal/cli"
	"laggard/cmd/internal/config"
)

func TestComposeFitsTheProgram(t *testing.T) {
	text, err := os.ReadFile("../../../docker-compose.yml")
	require.NoError(t, err)
	var compose struct {
		Services map[string]struct {
			Command, Ports []string
			Environment    map[string]string
			Healthcheck    struct{ Test []string }
		}
	}
	require.NoError(t, yaml.Unmarshal(text, &compose))
	require.Len(t, compose.Services, 6)

	for name, service := range compose.Services {
		for _, port := range service.Ports {
			assert.True(t, strings.HasPrefix(port, "127.0.0.1:"), "%s publishes %s", name, port)
			assert.NotEmpty(t, service.Healthcheck.Test, name)
		}
		if service.Command == nil {
			continue
		}
		var complaint bytes.Buffer
		assert.Zero(t, cli.Run(t.Context(), append(service.Command, "--help"), cli.Process{Stdout: &complaint, Stderr: &complaint}))
		assert.Contains(t, complaint.String(), "Usage: laggard "+service.Command[0])
		for key, value := range service.Environment {
			cfg, err := config.Load("", []string{key + "=" + value}, nil)
			require.NoError(t, err)
			require.NoError(t, cfg.Validate())
			assert.NotEqual(t, config.Default(), cfg, "%s sets nothing", key)
		}
	}
	assert.Contains(t, compose.Services["kafka"].Environment["KAFKA_ADVERTISED_LISTENERS"], "://"+compose.Services["server"].Environment["LAGGARD_KAFKA_BROKERS"])
}
