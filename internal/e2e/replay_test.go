//go:build real

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The demo's recording has a slow node, and is part of the project.
const (
	demoLog     = "../demo/recording/syslog.gz"
	demoSamples = "../demo/recording/samples.gz"
)

func TestRealReplayGivesTheIncidentsOfAnalyze(t *testing.T) {
	run, wait := sideBySide(t, 8)
	defer wait()
	replay := func(name, search string, mustFind bool, input ...string) {
		run(name, func(t *testing.T) {
			s := newSite(t, sharedPeers(t, search))
			s.serve("server")
			want := s.analyze(input...)
			require.False(t, mustFind && len(want.Incidents) == 0, "analyze finds no incident, so there is nothing to compare")
			s.run(append([]string{"replay", "--speed", "0"}, input...)...)
			s.agreesWith(want)
			for _, i := range want.Incidents {
				s.eventually("the verdict behind the incident is stored", func(c *assert.CollectT) {
					var states []string
					for _, v := range s.verdicts(c, i.Host) {
						if v.Time.Equal(i.DetectedAt) {
							states = append(states, string(v.State))
						}
					}
					assert.Equal(c, []string{string(i.Kind)}, states)
				})
			}
			assert.Empty(t, s.output.letters())
			t.Logf("%d attempts, %d incidents; %v", len(s.attempts(t)), len(want.Incidents), &s.output)
		})
	}

	corpus := os.Getenv("LAGGARD_CORPUS")
	if corpus != "" {
		replay("loghub", "ELASTICSEARCH", true, filepath.Join(corpus, "loghub"))
		logs, err := filepath.Glob(filepath.Join(corpus, "lab", "logs", "*.log"))
		require.NoError(t, err)
		require.NotEmpty(t, logs)
		for _, log := range logs {
			name := strings.TrimSuffix(filepath.Base(log), ".log")
			replay("lab-"+name, "ELASTICSEARCH", false, "--samples", filepath.Join(corpus, "lab", "counters", name+".csv"), log)
		}
	} else {
		replay("demo", "ELASTICSEARCH", true, "--samples", demoSamples, demoLog)
	}
	replay("opensearch", "OPENSEARCH", true, "--samples", demoSamples, demoLog)
}
