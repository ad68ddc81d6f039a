package printout

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"laggard/cmd/internal/terminal"
	"laggard/processors/explain"
	"laggard/topics"
)

// Spells writes the costliest slow spells that opened no incident, in the order they began.
func Spells(w io.Writer, found *explain.Answers, zone *time.Location, top int) {
	if found.SpellCount == 0 {
		return
	}
	shown := slices.SortedStableFunc(slices.Values(found.Spells[:min(len(found.Spells), top)]), func(a, b explain.Spell) int { return a.Start.Compare(b.Start) })
	fmt.Fprintf(w, "\n%s opened no incident. The cause may be the node, the data or the application.\n", explain.Count(found.SpellCount, "slow spell"))
	var rows [][]string
	for _, s := range shown {
		row := []string{"", s.Host, s.Start.In(zone).Format(stampLayout), explain.Brief(s.Seconds), strconv.Itoa(s.Attempts), terminal.Slowdown(s.Slowdown), taskTime(s.Lost), ""}
		if s.Suspect {
			row[len(row)-1] = "suspect"
		}
		rows = append(rows, row)
	}
	if len(rows) > 0 {
		_ = terminal.Table(w, []string{"", "HOST", "FROM", "FOR", "ATTEMPTS", "SLOWDOWN", "EXTRA", "NOTE"}, rows) // as with the line above
	}
	if more := found.SpellCount - len(shown); more > 0 {
		fmt.Fprintf(w, "  %d more: see --top and --json.\n", more)
	}
}

var causeWords = map[explain.Answer]string{
	explain.Node: "a node", explain.Skew: "skew", explain.Application: "the application", explain.Unexplained: "an unknown cause",
}

// Jobs writes why each of the most delayed jobs was slow.
func Jobs(w io.Writer, found *explain.Answers, zone *time.Location, top int) {
	counts := map[explain.Answer]int{}
	for i := range found.Jobs {
		counts[found.Jobs[i].Answer]++
	}
	var tallies []string
	for _, answer := range explain.Causes() {
		if counts[answer] > 0 {
			tallies = append(tallies, fmt.Sprintf("%d slowed most by %s", counts[answer], causeWords[answer]))
		}
	}
	if counts[explain.Nothing] > 0 {
		tallies = append(tallies, fmt.Sprintf("%d with nothing found", counts[explain.Nothing]))
	}
	if found.JobCount > len(found.Jobs) {
		fmt.Fprintf(w, "\nOf %d jobs, the %d most delayed: %s.\n", found.JobCount, len(found.Jobs), strings.Join(tallies, ", "))
	} else if found.JobCount > 1 {
		fmt.Fprintf(w, "\n%d jobs: %s.\n", found.JobCount, strings.Join(tallies, ", "))
	}
	shown := found.Jobs[:min(len(found.Jobs), top)]
	for i := range shown {
		writeJob(w, &shown[i], zone)
	}
	if more := found.JobCount - len(shown); more > 0 {
		fmt.Fprintf(w, "\n%d more: see --job, --top and --json.\n", more)
	}
}

func writeJob(w io.Writer, j *explain.Job, zone *time.Location) {
	say := func(format string, args ...any) { fmt.Fprintln(w, terminal.Safe(fmt.Sprintf(format, args...))) }
	say("")
	say("%s: %s", oneLine(j.Title()), headline(j))
	say("  %s", strings.Join(facts(j, zone), ", "))
	if len(j.Nodes) > 0 {
		say("  %s", nodeCosts(j.Nodes))
	}
	for _, s := range j.Stages {
		stage := fmt.Sprintf("stage %s (%s in %s)", s.Name, explain.Count(s.Tasks, "task"), explain.Brief(s.Seconds))
		switch {
		case len(s.Findings) > 0:
			say("  %s:", stage)
		case s.Compared:
			say("  %s: nothing found", stage)
		default:
			say("  %s: nothing found, but no task could be compared with another node's", stage)
		}
		for _, f := range s.Findings {
			if f.Kind == explain.FaultyNode || f.Delay < 1 { // a node's delay is told above, as its incident tells it
				say("    %s", f.Summary)
			} else {
				say("    %s; that added about %s", f.Summary, explain.Brief(f.Delay))
			}
		}
	}
}

func headline(j *explain.Job) string {
	var causes []string
	for _, c := range j.Causes {
		causes = append(causes, causeWords[c.Answer])
	}
	switch {
	case len(causes) > 0:
		return "slowed by " + explain.List(causes)
	case len(j.Nodes) > 0 || slices.ContainsFunc(j.Stages, func(s explain.Stage) bool { return len(s.Findings) > 0 }):
		return fmt.Sprintf("nothing found that added %.0f%% to its time", 100*explain.LeastShare)
	}
	return "nothing found"
}

func facts(j *explain.Job, zone *time.Location) (all []string) {
	if j.Name != "" {
		all = append(all, j.ID)
	}
	if j.User != "" {
		all = append(all, "user "+j.User)
	}
	if j.Queue != "" {
		all = append(all, "queue "+j.Queue)
	}
	all = append(all, fmt.Sprintf("%s in %s from %s", explain.Count(j.StageCount, "stage"), explain.Brief(j.Seconds), j.Start.In(zone).Format(stampLayout)))
	if j.Idle >= max(j.Seconds/4, 1) {
		all = append(all, "no task ran for "+explain.Brief(j.Idle)+" of that")
	}
	return all
}

func nodeCosts(nodes []explain.NodeCost) string {
	var hosts []string
	var lost, waited float64
	for _, n := range nodes {
		hosts, lost, waited = append(hosts, n.Host), lost+n.Lost, waited+n.Waited
	}
	words := explain.List(hosts) + " cost it " + taskTime(lost)
	if waited >= 1 {
		words += ", and held it up by " + explain.Brief(waited)
	}
	return words
}

func taskTime(seconds float64) string { return topics.TaskTime(explain.Duration(seconds)) }

// oneLine is for a job that is named after its query.
func oneLine(name string) string { return strings.Join(strings.Fields(name), " ") }
