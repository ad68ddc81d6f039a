package web

import (
	"slices"
	"strings"
	"time"

	"laggard/topics"
)

// axis places the columns in event time.
type axis struct {
	From        time.Time `json:"from"`
	StepSeconds float64   `json:"step_seconds"`
	Columns     int       `json:"columns"`
}

func (s *Store) axis() axis {
	first, end := s.span()
	return axis{time.UnixMilli(int64(first) * s.step.Milliseconds()).UTC(), s.step.Seconds(), int(end - first)}
}

// heatMap is the answer of /api/v1/heatmap.
type heatMap struct {
	Summary
	axis
	// Faulty counts, for each column, the whole cluster's faulty nodes.
	Faulty           []int      `json:"faulty"`
	MatchedNodes     int        `json:"matched_nodes"`
	Nodes            []row      `json:"nodes"`
	MatchedIncidents int        `json:"matched_incidents"`
	Incidents        []Incident `json:"incidents"`
}

type row struct {
	Node
	// Marks has one character for each column.
	Marks string `json:"marks"`
}

func (s *Store) row(n *node) row {
	first, end := s.span()
	text := make([]byte, 0, end-first)
	for slot := first; slot < end; slot++ {
		text = append(text, marks[n.verdictAt(slot).grade])
	}
	return row{s.describe(n), string(text)}
}

// selection chooses a part of the heat map.
type selection struct {
	match         string // part of a host's name
	offset, limit int    // of the rows
	incidents     int    // how many, at most
}

func (s *Store) heatMap(want selection, fresh Freshness) heatMap {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.rank()
	h := heatMap{Summary: s.summary(r, fresh), axis: s.axis(), Faulty: r.faulty, Nodes: []row{}}
	match := strings.ToLower(strings.TrimSpace(want.match))
	nodes := slices.DeleteFunc(r.nodes, func(n *node) bool { return !strings.Contains(n.last.Host, match) })
	h.MatchedNodes, nodes = len(nodes), nodes[min(want.offset, len(nodes)):]
	for _, n := range nodes[:min(want.limit, len(nodes))] {
		h.Nodes = append(h.Nodes, s.row(n))
	}
	incidents := s.incidents.list(func(i *topics.Incident) bool { return strings.Contains(i.Host, match) })
	h.MatchedIncidents, h.Incidents = len(incidents), incidentsOf(incidents[:min(want.incidents, len(incidents))])
	return h
}
