package cli

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATimeIsReadHoweverItIsTyped(t *testing.T) {
	zone := time.FixedZone("east", 2*3600)
	want := time.Date(2026, 3, 1, 0, 0, 0, 0, zone)
	for _, text := range []string{"2026-03-01", " 2026-03-01 00:00", "2026-03-01t00:00:00", "2026-02-28T22:00Z", "2026-02-28T23:00:00.000+01:00", "90m", "-1h30m", "0.0625d"} {
		got, err := parseMoment(text, zone, want.Add(90*time.Minute))
		require.NoError(t, err)
		assert.True(t, want.Equal(got), "%s is %v", text, got)
	}
}

func TestAnalyzeKeepsToItsSpanAndRefusesOneThatIsNone(t *testing.T) {
	code, stdout, stderr := laggard(t, taskTable("d"), "analyze", "--zone=UTC", "--since=2023-11-14T22:14:20", "--until=2023-11-14T22:15:30", "-")
	require.Zero(t, code, stderr)
	assert.Regexp(t, `\nb +\w+ +3 +2 `, stdout)
	for want, args := range map[string][]string{
		`--since "yesterday": write a time`: {"analyze", "--since=yesterday", "-"},
		"--since must be before --until":    {"replay", "--since=1h", "--until=2h", "-"},
	} {
		code, _, stderr := laggard(t, "", args...)
		assert.Equal(t, 2, code)
		assert.Contains(t, stderr, want)
	}
}
