package report

import (
	"cmp"
	"slices"
	"strconv"
)

// table is one of the report's lists, for the terminal, a spreadsheet and the page alike.
type table struct {
	Name    string
	Columns []heading
	Rows    [][]cell
}

// heading has a Title if people are shown the column, and a key if spreadsheets are.
type heading struct {
	Title, key string
	Figure     bool
}

type column[Row any] struct {
	heading
	cell func(Row) cell
}

func words[Row any](title, key string, of func(Row) cell) column[Row] {
	return column[Row]{heading{title, key, false}, of}
}

func figure[Row any](title, key string, of func(Row) cell) column[Row] {
	return column[Row]{heading{title, key, true}, of}
}

func tableOf[Row any](name string, rows []Row, groups ...[]column[Row]) table {
	t, columns := table{Name: name, Rows: make([][]cell, len(rows))}, slices.Concat(groups...)
	for _, c := range columns {
		t.Columns = append(t.Columns, c.heading)
		for n, row := range rows {
			t.Rows[n] = append(t.Rows[n], c.cell(row))
		}
	}
	return t
}

// only keeps the columns that are wanted.
func (t table) only(wanted func(heading) bool) table {
	kept := table{Name: t.Name, Rows: make([][]cell, len(t.Rows))}
	for c, h := range t.Columns {
		if !wanted(h) {
			continue
		}
		kept.Columns = append(kept.Columns, h)
		for n, row := range t.Rows {
			kept.Rows[n] = append(kept.Rows[n], row[c])
		}
	}
	return kept
}

func forPeople(h heading) bool { return h.Title != "" }

// Tables names the report's tables.
func Tables() []string { return []string{"nodes", "racks", "users", "queues", "jobs", "incidents"} }

// table takes one of [Tables].
func (r *Report) table(name string) table {
	switch name {
	case "nodes":
		return r.nodeTable()
	case "racks":
		return tableOf(name, r.Racks, []column[*rack]{words("Rack", "rack", func(k *rack) cell { return text(k.Name) })},
			tallyColumns(r, func(k *rack) tally { return k.tally }))
	case "users":
		return r.shareTable(name, r.Users, "User", "user")
	case "queues":
		return r.shareTable(name, r.Queues, "Queue", "queue")
	case "jobs":
		return r.jobTable()
	default:
		return r.incidentTable()
	}
}

func (r *Report) nodeTable() table {
	return tableOf("nodes", r.Nodes, []column[*node]{
		words("Node", "host", func(n *node) cell { return cell{Text: n.Host, raw: n.Host, Node: n.Host} }),
		words("Rack", "rack", func(n *node) cell { return text(n.Rack) }),
	}, tallyColumns(r, func(n *node) tally { return n.tally }), []column[*node]{
		figure("Open for", "open_seconds", func(n *node) cell { return lapse(n.OpenFor) }),
		figure("Worst", "worst_slowdown", func(n *node) cell { return slowdown(n.Slowdown) }),
		words("Kinds", "kinds", func(n *node) cell { return commonest(n.Kinds) }),
		words("Causes", "causes", func(n *node) cell { return commonest(n.Causes) }),
		words("Now", "still_open", func(n *node) cell { return flag(n.StillOpen, "still open") }),
	})
}

const unlisted = "(not named)"

func (r *Report) shareTable(name string, shares []*share, title, key string) table {
	return tableOf(name, shares, []column[*share]{
		words(title, key, func(s *share) cell { return cell{Text: cmp.Or(s.Name, unlisted), raw: s.Name} }),
	}, lossColumns(r, func(s *share) loss { return s.loss }))
}

func (r *Report) jobTable() table {
	return tableOf("jobs", r.Jobs, []column[*job]{
		words("Job", "id", func(j *job) cell { return cell{Text: cmp.Or(j.ID, unlisted), raw: j.ID} }),
		words("User", "user", func(j *job) cell { return text(j.User) }),
		words("Queue", "queue", func(j *job) cell { return text(j.Queue) }),
	}, lossColumns(r, func(j *job) loss { return j.loss }), []column[*job]{
		figure("Held up", "delay_seconds", func(j *job) cell { return lapse(j.Delay) }),
		words("Name", "name", func(j *job) cell { return text(j.Name) }),
	})
}

func (r *Report) incidentTable() table {
	return tableOf("incidents", r.Incidents, []column[*incident]{
		words("Detected", "detected_at", func(i *incident) cell { return r.moment(i.DetectedAt) }),
		words("Ended", "resolved_at", func(i *incident) cell { return r.moment(i.ResolvedAt) }),
		words("Outcome", "outcome", func(i *incident) cell { return text(string(cmp.Or(i.Outcome, "open"))) }),
		words("Node", "host", func(i *incident) cell { return text(i.Host) }),
		words("", "rack", func(i *incident) cell { return text(i.Rack) }),
		words("Kind", "kind", func(i *incident) cell { return text(string(i.Kind)) }),
		words("Cause", "cause", func(i *incident) cell { return text(string(i.Cause)) }),
		words("", "severity", func(i *incident) cell { return text(string(i.Severity)) }),
		figure("Slowdown", "slowdown", func(i *incident) cell { return slowdown(i.Slowdown) }),
		figure("Relapses", "relapses", func(i *incident) cell { return text(strconv.Itoa(i.Relapses)) }),
	}, lossColumns(r, func(i *incident) loss { return i.loss }), []column[*incident]{
		figure("", "whole_task_seconds", func(i *incident) cell { return lapse(i.Whole) }),
		words("", "id", func(i *incident) cell { return text(i.ID) }),
		words("", "reason", func(i *incident) cell { return text(i.Reason) }),
		words("", "cost", func(i *incident) cell { return text(i.Cost) }),
	})
}

func lossColumns[Row any](r *Report, of func(Row) loss) []column[Row] {
	return []column[Row]{
		figure("Lost", "lost_task_seconds", func(row Row) cell { return of(row).cell() }),
		figure("Share", "", func(row Row) cell { return portion(of(row).Lost, r.Lost) }),
		words("", "estimated", func(row Row) cell { return flag(of(row).Estimated, "") }),
	}
}

func tallyColumns[Row any](r *Report, of func(Row) tally) []column[Row] {
	return append(lossColumns(r, func(row Row) loss { return of(row).loss }),
		figure("Incidents", "incident_count", func(row Row) cell { return text(strconv.Itoa(of(row).Count)) }),
		figure("", "incidents_without_cost", func(row Row) cell { return text(strconv.Itoa(of(row).Uncosted)) }),
		figure("Relapses", "relapses", func(row Row) cell { return text(strconv.Itoa(of(row).Relapses)) }))
}
