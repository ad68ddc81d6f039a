package web

import (
	"slices"
	"strings"

	"laggard/topics"
)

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
	// Marks and Work have one character for each column.
	Marks string `json:"marks"`
	Work  string `json:"work"`
}

func (s *Store) row(n *node, slots []uint32) row {
	grades, work := make([]byte, len(slots)), make([]byte, len(slots))
	for i, slot := range slots {
		c := n.verdicts.at(slot)
		if grades[i], work[i] = marks[c.grade], '-'; c.working {
			work[i] = '+'
		}
	}
	return row{s.describe(n), string(grades), string(work)}
}

// faulty counts the nodes that were, in each column.
func (s *Store) faulty(slots []uint32) []int {
	counts := make([]int, len(slots))
	for _, n := range s.byName() {
		for i := range n.verdicts {
			if e := &n.verdicts[i]; e.cell.grade.faulty() {
				column, _ := slices.BinarySearch(slots, e.slot)
				counts[column]++
			}
		}
	}
	return counts
}

// selection chooses a part of the heat map.
type selection struct {
	match         string // part of a host's name, or another spelling of it
	offset, limit int    // of the rows
	incidents     int    // how many, at most
}

func (s *Store) heatMap(want selection, fresh Freshness) heatMap {
	s.mu.Lock()
	defer s.mu.Unlock()
	nodes, slots := s.rank(), s.shown()
	h := heatMap{Summary: s.summary(fresh), axis: s.axis(slots), Faulty: s.faulty(slots), Nodes: []row{}}
	matches := func(string) bool { return true }
	if name := topics.HostName(want.match); name != "" {
		meant := s.meantBy(name)
		matches = func(host string) bool { return strings.Contains(host, name) || slices.Contains(meant, host) }
	}
	nodes = slices.DeleteFunc(nodes, func(n *node) bool { return !matches(n.host) })
	h.MatchedNodes, nodes = len(nodes), nodes[min(want.offset, len(nodes)):]
	for _, n := range nodes[:min(want.limit, len(nodes))] {
		h.Nodes = append(h.Nodes, s.row(n, slots))
	}
	incidents := s.incidents.list(func(i *topics.Incident) bool { return matches(i.Host) })
	h.MatchedIncidents, h.Incidents = len(incidents), s.tell(incidents[:min(want.incidents, len(incidents))])
	return h
}
