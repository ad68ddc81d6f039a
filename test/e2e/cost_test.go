//go:build real

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

// loser is a user or a job, as the page or the report gives it.
type loser struct {
	Name     string  `json:"name"`
	OnPage   float64 `json:"lost_seconds"`
	InReport float64 `json:"lost_task_seconds"`
}

func TestRealPageAlertAndReportAgreeOnWhoLostHowMuch(t *testing.T) {
	t.Parallel()
	// A CPU hog on worker4, during two Spark jobs of two users.
	input := []string{"--samples", recordings + "/spark/samples/13.jsonl.gz", recordings + "/spark/logs/13.jsonl.gz"}
	s := newSite(t, sharedPeers(t, "OPENSEARCH"))
	page := s.freeAddress()
	alertmanager := s.monitor("prometheus-alertmanager", "{route: {receiver: none}, receivers: [{name: none}]}",
		"--storage.path="+s.path("alerts"), "--cluster.listen-address=")
	s.start("server", "serve", "--set=http.listen="+page, "--set=alertmanager.addresses=["+alertmanager+"]", "--set=alertmanager.backlog_wait=0s")
	analysis := s.analyze(input...)
	s.run(append([]string{"replay", "--speed=0"}, input...)...)
	s.agreesWith(analysis)

	var week struct {
		Nodes []struct {
			Host string  `json:"host"`
			Lost float64 `json:"lost_task_seconds"`
		}
		Users, Jobs []loser
		Incidents   []struct{ ID, Cost string }
	}
	var shown struct {
		Incidents []struct {
			ID   string
			Cost struct {
				Summary     string
				Lost        float64 `json:"lost_seconds"`
				Users, Jobs []loser
			}
		}
	}
	var alerts []struct{ Labels, Annotations map[string]string }
	since := "--since=" + analysis.To.AddDate(0, 0, -6).Format(time.RFC3339)
	s.eventually("all three tell the same", func(c *assert.CollectT) {
		require.NoError(c, json.Unmarshal(s.run("report", "--json", since), &week))
		require.NoError(c, getJSON("http://"+page+"/api/v1/status", &shown))
		require.NoError(c, getJSON(alertmanager+"/api/v2/alerts", &alerts))
		require.Equal(c, []int{1, 1, 1}, []int{len(week.Incidents), len(shown.Incidents), len(alerts)})
		cost, alert := shown.Incidents[0].Cost, alerts[0].Annotations

		assert.Equal(c, []string{week.Incidents[0].ID, week.Incidents[0].ID}, []string{shown.Incidents[0].ID, alert["incident_id"]})
		assert.Equal(c, []string{cost.Summary, cost.Summary}, []string{week.Incidents[0].Cost, alert["cost"]})
		assert.InDelta(c, cost.Lost, week.Nodes[0].Lost, 0.001)
		assert.Equal(c, fmt.Sprintf("%.0f", cost.Lost), alert["lost_task_seconds"])
		agree(c, cost.Users, week.Users, alert["users"])
		agree(c, cost.Jobs, week.Jobs, alert["jobs"])
	})

	assert.Equal(t, "worker4", week.Nodes[0].Host)
	require.Len(t, week.Users, 2)
	assert.ElementsMatch(t, []string{"etl", "reports"}, []string{week.Users[0].Name, week.Users[1].Name})
	assert.Contains(t, week.Incidents[0].Cost, "in 2 jobs of 2 users")
	t.Logf("%s\n%s", alerts[0].Annotations["users"], s.run("report", since, "--host=WORKER4:8041"))
}

func agree(c *assert.CollectT, page, report []loser, alert string) {
	require.Len(c, report, len(page))
	var words []string
	for n, l := range page {
		assert.Equal(c, l.Name, report[n].Name)
		assert.InDelta(c, l.OnPage, report[n].InReport, 0.001)
		words = append(words, l.Name+": "+topics.TaskTime(time.Duration(l.OnPage*float64(time.Second))))
	}
	assert.Equal(c, strings.Join(words, ", "), alert)
}
