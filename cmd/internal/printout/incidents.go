// Package printout writes incidents, slow spells and the answers for jobs as a terminal shows them.
package printout

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"laggard/cmd/internal/terminal"
	"laggard/processors/explain"
	"laggard/topics"
)

const (
	stampLayout = time.DateTime + " MST"
	// shownAttempts is how many of an incident's worst are printed.
	shownAttempts = 3
)

// Incidents writes each incident as a heading, its sentence and its cost.
func Incidents(w io.Writer, incidents []topics.Incident, zone *time.Location) {
	for _, i := range incidents {
		verb, span := "is", ", still open"
		if !i.ResolvedAt.IsZero() {
			verb, span = "was", fmt.Sprintf(" for %v", i.ResolvedAt.Sub(i.DetectedAt))
		}
		fmt.Fprintf(w, "\n%s %s %s, cause %s, from %s%s\n  %s\n",
			terminal.Safe(i.Host), verb, i.Kind, i.Cause, i.DetectedAt.In(zone).Format(stampLayout), span, terminal.Safe(i.Sentence()))
		cost(w, &i.Harm)
	}
}

// cost writes, indented, who lost how much and the worst attempts beside their peers' times.
func cost(w io.Writer, harm *topics.Harm) {
	if summary := harm.Summary(); summary != "" {
		fmt.Fprintf(w, "  %s\n", terminal.Safe(summary))
	}
	var rows [][]string
	for _, e := range harm.Worst[:min(len(harm.Worst), shownAttempts)] {
		usual := "-"
		if e.Usual > 0 {
			usual = explain.Brief(e.Usual.Seconds())
		}
		rows = append(rows, []string{"", explain.Brief(e.Took.Seconds()), usual, cmp.Or(string(e.Outcome), "running"), e.Stage, e.Attempt, e.Job})
	}
	if len(rows) > 0 {
		_ = terminal.Table(w, []string{"", "TOOK", "PEERS", "OUTCOME", "STAGE", "ATTEMPT", "JOB"}, rows) // as with the lines above
	}
}
