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

func TestRealReplayGivesTheIncidentsOfAnalyze(t *testing.T) {
	run, wait := sideBySide(t, 8)
	defer wait()
	replay := func(name, search string, mustFind bool, input ...string) {
		run(name, func(t *testing.T) { //nolint:thelper // a subtest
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

	replayAll := func(logs, samples string) {
		paths, err := filepath.Glob(logs)
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, log := range paths {
			name, _, _ := strings.Cut(filepath.Base(log), ".")
			replay("lab-"+name, "ELASTICSEARCH", false, "--samples", strings.Replace(samples, "*", name, 1), log)
		}
	}
	replay("opensearch", "OPENSEARCH", true, "--samples", stagedSamples, stagedLog)
	if corpus := os.Getenv("LAGGARD_CORPUS"); corpus != "" {
		replay("loghub", "ELASTICSEARCH", true, corpus+"/loghub")
		replayAll(corpus+"/lab/logs/*.log", corpus+"/lab/counters/*.csv")
	} else {
		replayAll(recordings+"/logs/*.log.gz", recordings+"/samples/*.jsonl.gz")
	}
}
