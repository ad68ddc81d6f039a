package cli

import (
	"encoding/json"
	"io"
	"math"
	"time"

	"laggard/processors/analysis"
	"laggard/processors/explain"
	"laggard/shippers/archive"
	"laggard/sinks/web"
	"laggard/topics"
)

type reportJSON struct {
	Method    topics.Method  `json:"method"`
	From      time.Time      `json:"from"`
	To        time.Time      `json:"to"`
	Nodes     []nodeJSON     `json:"nodes"`
	Incidents []incidentJSON `json:"incidents"`
	Skipped   []skipJSON     `json:"skipped"`

	Jobs       []explain.Job   `json:"jobs"`
	JobCount   int             `json:"job_count"`
	Spells     []explain.Spell `json:"spells"`
	SpellCount int             `json:"spell_count"`
}

type nodeJSON struct {
	Host     string            `json:"host"`
	State    topics.State      `json:"state"`
	Attempts analysis.Attempts `json:"attempts"`
	web.Standing
	Slowdown float64 `json:"slowdown,omitempty"`
	Lost     float64 `json:"lost_seconds,omitempty"`
}

// incidentJSON has no outcome while it is open, where the API has an empty one.
type incidentJSON struct {
	web.Account
	Outcome topics.Change `json:"outcome,omitempty"`
	Cost    *web.Cost     `json:"cost,omitempty"`
}

type skipJSON struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

func writeReportJSON(w io.Writer, report analysis.Report, method topics.Method, skipped []archive.Skip) error {
	found := report.Answers
	out := reportJSON{
		method, report.From.UTC(), report.To.UTC(), make([]nodeJSON, 0, len(report.Nodes)), []incidentJSON{}, []skipJSON{},
		append([]explain.Job{}, found.Jobs...), found.JobCount, append([]explain.Spell{}, found.Spells...), found.SpellCount,
	}
	for _, n := range report.Nodes {
		out.Nodes = append(out.Nodes, nodeJSON{n.Host, n.State, n.Attempts, web.StandingOf(&n.Last), math.Round(n.Slowdown*100) / 100, n.Lost.Seconds()})
	}
	for _, i := range report.Incidents {
		incident := web.IncidentOf(i)
		out.Incidents = append(out.Incidents, incidentJSON{incident.Account, incident.Outcome, incident.Cost})
	}
	for _, skip := range skipped {
		out.Skipped = append(out.Skipped, skipJSON(skip))
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(out)
}
