package deployed_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/cmd/internal/config"
)

const units = "../../../deploy/systemd/"

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(units + name)
	require.NoError(t, err)
	return string(text)
}

func settings(unit, key string) (values []string) {
	for _, match := range regexp.MustCompile(`(?m)^`+key+`=(.*)$`).FindAllStringSubmatch(unit, -1) {
		values = append(values, match[1])
	}
	return values
}

func TestTheExampleLoadsAsItIsAndWithEverySettingOn(t *testing.T) {
	plain, err := config.Load(units+"laggard.yml", nil, nil)
	require.NoError(t, err)
	require.NoError(t, plain.Validate())

	path := filepath.Join(t.TempDir(), "on.yml")
	on := regexp.MustCompile(`(?m)^( *)# `).ReplaceAllString(read(t, "laggard.yml"), "$1")
	require.NoError(t, os.WriteFile(path, []byte(on), 0o600))
	full, err := config.Load(path, nil, nil)
	require.NoError(t, err)
	require.NoError(t, full.Validate(), "no secret's file is opened yet")
	assert.True(t, full.Kafka.TLS.On() && !plain.Kafka.TLS.On())
}

func TestTheShipperMayReadAndNothingMore(t *testing.T) {
	unit := read(t, "laggard-shipper.service")
	assert.Equal(t, []string{"CAP_DAC_READ_SEARCH", "CAP_DAC_READ_SEARCH"}, settings(unit, "(?:CapabilityBoundingSet|AmbientCapabilities)"))
	assert.Empty(t, settings(unit, "(?:ProtectProc|ProcSubset|PrivateUsers|PrivateNetwork)"), "these blind it")
	assert.Equal(t, config.Default().Shipper.StateDir, "/var/lib/"+settings(unit, "StateDirectory")[0])

	cfg, err := config.Load("", settings(read(t, "process-io.conf"), "Environment"), nil)
	require.NoError(t, err)
	assert.True(t, cfg.Shipper.Sampling.ProcessIO)
}

func TestSystemdTakesTheUnits(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), err)
		t.Skip("install Debian's systemd")
	}
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "laggard-shipper.service.d"), 0o700))
	for name, folder := range map[string]string{"laggard-server.service": "", "laggard-shipper.service": "", "process-io.conf": "laggard-shipper.service.d"} {
		text := regexp.MustCompile(`/usr/local/bin/laggard\S*`).ReplaceAllString(read(t, name), "/bin/true") // it must exist
		require.NoError(t, os.WriteFile(filepath.Join(dir, folder, name), []byte(text), 0o600))
	}
	output, err := exec.Command("systemd-analyze", "verify", dir+"/laggard-server.service", dir+"/laggard-shipper.service").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.NotContains(t, string(output), "laggard", "a misspelt setting is only a warning")
}
