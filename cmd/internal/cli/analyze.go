package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"laggard/cmd/internal/config"
	"laggard/cmd/internal/terminal"
	"laggard/internal/inventory"
	"laggard/internal/naming"
	"laggard/processors/analysis"
	"laggard/shippers/archive"
	"laggard/shippers/prometheus"
	"laggard/sinks/web"
	"laggard/topics"
)

type analyzeCommand struct {
	recordingFlags
	htmlFlag
	methodFlag
	Prometheus string `placeholder:"URL" help:"Read host samples from this Prometheus, in place of --samples."`
	JSON       bool   `help:"Print one JSON object instead of a table."`
}

func (c *analyzeCommand) override(cfg *config.Config) {
	c.recordingFlags.override(cfg)
	setIfGiven(&cfg.Detection.Method, c.Method)
	setIfGiven(&cfg.Prometheus.Address, c.Prometheus)
}

func (c *analyzeCommand) check(cfg config.Config) error {
	if c.JSON && c.toStdout() {
		return errors.New("--json and --html - both want standard output: give --html a file")
	}
	if c.Prometheus != "" && len(c.Samples) > 0 {
		return errors.New("--prometheus and --samples would count each host twice: keep one")
	}
	return errors.Join(c.checkTimes(cfg), c.checkMethod(), c.checkHTML())
}

func (c *analyzeCommand) Run(ctx context.Context, s *session) error {
	if os.Getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(300)) // its heap is small, and would be collected all the time
	}
	names, err := inventory.ReadNames(s.cfg.Inventory)
	if err != nil {
		return err
	}
	input, err := c.open(ctx, s)
	if err != nil {
		return err
	}
	defer input.Close()
	if input.samples == nil && s.cfg.Prometheus.Address != "" {
		input.samples = prometheus.Beside(ctx, s.cfg.Prometheus, input.Events())
	}
	rules := analysis.Rules{Cluster: s.cfg.Cluster, Detection: s.cfg.Detection, Diagnosis: s.cfg.Diagnosis, Names: names}
	watchers := c.watchers(s.cfg.Cluster)
	report, err := analysis.Run(rules, c.tap(analysis.Ahead(input.Events()), names), input.samples, watchers...)
	if err != nil {
		return err
	}
	if err := c.writeHTML(s.Stdout, c.about(s.cfg, input, report.From)); err != nil {
		return err
	}
	if input.samples != nil && report.Samples == 0 {
		fmt.Fprintf(s.Stderr, "no sample is from the time of the tasks, %s to %s: if the logs' stamps are not in %s, give --zone\n",
			report.From.UTC().Format(time.RFC3339), report.To.UTC().Format(time.RFC3339), input.zone)
	} else if input.samples != nil {
		tellGaps(s.Stderr, report.Gaps)
	}
	if c.toStdout() {
		return nil
	}
	if c.JSON {
		return writeReportJSON(s.Stdout, report, s.cfg.Detection.Method, input.Skipped())
	}
	return writeReport(s.Stdout, report, input.zone)
}

func tellGaps(w io.Writer, gaps naming.Gaps) {
	if len(gaps.NoSamples) == 0 {
		return
	}
	first := func(hosts []string) string { return terminal.Safe(strings.Join(hosts[:min(len(hosts), 5)], ", ")) }
	fmt.Fprintf(w, "hosts with tasks but no samples: %d, such as %s\n", len(gaps.NoSamples), first(gaps.NoSamples))
	if len(gaps.NoTasks) > 0 {
		fmt.Fprintf(w, "hosts with samples but no tasks: %d, such as %s; if they are the same machines, set inventory.alias_file or inventory.rewrite\n",
			len(gaps.NoTasks), first(gaps.NoTasks))
	}
}

func writeReport(w io.Writer, report analysis.Report, zone *time.Location) error {
	order := []topics.State{topics.Lost, topics.Failing, topics.Slow, topics.Unknown, topics.Healthy}
	nodes := slices.SortedStableFunc(slices.Values(report.Nodes), func(a, b analysis.Node) int {
		return cmp.Compare(slices.Index(order, a.State), slices.Index(order, b.State))
	})
	var rows [][]string
	unexplained := false
	for _, n := range nodes {
		a := n.Attempts
		rows = append(rows, []string{
			n.Host, string(n.State), strconv.Itoa(a.Launched), strconv.Itoa(a.Succeeded), strconv.Itoa(a.Failed), strconv.Itoa(a.Killed),
			web.StandingOf(&n.Last).Note(n.State),
		})
		unexplained = unexplained || n.State == topics.Unknown && n.Last.Why == ""
	}
	if err := terminal.Table(w, []string{"HOST", "STATE", "LAUNCHED", "SUCCEEDED", "FAILED", "KILLED", "NOTE"}, rows); err != nil {
		return err
	}
	terminal.Incidents(w, report.Incidents, zone)
	if len(report.Incidents) == 0 {
		fmt.Fprintln(w, "\nNo incident.")
	}
	if unexplained {
		fmt.Fprintln(w, "\nA node is unknown when too few of its latest tasks had like tasks on other nodes to compare with.")
	}
	return nil
}

type reportJSON struct {
	Method    topics.Method  `json:"method"`
	From      time.Time      `json:"from"`
	To        time.Time      `json:"to"`
	Nodes     []nodeJSON     `json:"nodes"`
	Incidents []incidentJSON `json:"incidents"`
	Skipped   []skipJSON     `json:"skipped"`
}

type nodeJSON struct {
	Host     string            `json:"host"`
	State    topics.State      `json:"state"`
	Attempts analysis.Attempts `json:"attempts"`
	web.Standing
}

// incidentJSON has no outcome while it is open, where the API has an empty one.
type incidentJSON struct {
	web.Account
	Outcome topics.Change `json:"outcome,omitempty"`
}

type skipJSON struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

func writeReportJSON(w io.Writer, report analysis.Report, method topics.Method, skipped []archive.Skip) error {
	out := reportJSON{method, report.From.UTC(), report.To.UTC(), []nodeJSON{}, []incidentJSON{}, []skipJSON{}}
	for _, n := range report.Nodes {
		out.Nodes = append(out.Nodes, nodeJSON{n.Host, n.State, n.Attempts, web.StandingOf(&n.Last)})
	}
	for _, i := range report.Incidents {
		incident := web.IncidentOf(i)
		out.Incidents = append(out.Incidents, incidentJSON{incident.Account, incident.Outcome})
	}
	for _, skip := range skipped {
		out.Skipped = append(out.Skipped, skipJSON(skip))
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(out)
}
