package web

import (
	"cmp"
	"math"
	"slices"
	"time"

	"laggard/topics"
)

// silentAfter is how far a node's last verdict may be behind the newest before it no longer counts.
const silentAfter = 2 * time.Minute

// Summary opens the API's answers about the whole cluster.
type Summary struct {
	Cluster topics.Cluster `json:"cluster"`
	Freshness
	// JudgedAt is the event time of the newest verdict, if there is one.
	JudgedAt *time.Time `json:"judged_at"`
	// States counts the nodes in each state.
	States        map[topics.State]int `json:"states"`
	OpenIncidents int                  `json:"open_incidents"`
	// Full is set if there are more hosts than the page keeps.
	Full bool `json:"full,omitempty"`
}

// Status is the answer of /api/v1/status: every node, worst first, and the open incidents.
type Status struct {
	Summary
	Nodes     []Node     `json:"nodes"`
	Incidents []Incident `json:"incidents"`
}

// Node is a node's latest verdict.
type Node struct {
	Host      string       `json:"host"`
	State     topics.State `json:"state"`
	Slowdown  float64      `json:"slowdown"`
	Count     float64      `json:"count"`
	Expected  float64      `json:"expected"`
	Score     float64      `json:"score"`
	Threshold float64      `json:"threshold"`
	Peers     int          `json:"peers"`
	Group     string       `json:"group"`
	Fallback  bool         `json:"fallback"`
}

func rounded(v float64) float64 { return math.Round(finite(v)*100) / 100 }

func (s *Store) state(n *node) topics.State {
	if s.newest.Sub(n.last.Time) > silentAfter {
		return topics.Unknown
	}
	return n.last.State
}

func (s *Store) describe(n *node) Node {
	v := &n.last
	return Node{
		v.Host, s.state(n), rounded(v.Slowdown), rounded(v.Count), rounded(v.Expected), rounded(v.Score), rounded(v.Threshold),
		v.Peers, v.Group, v.Fallback,
	}
}

// ranking is the nodes that have a verdict, worst first.
type ranking struct {
	nodes  []*node
	faulty []int // how many were, in each column
}

// rank puts first the nodes that are faulty, then those that were, and then
// those that are suspect. The rest go by name, so that they hold still.
func (s *Store) rank() ranking {
	type place struct {
		*node
		fault    int     // 0 for the gravest
		slowdown float64 // while it is slow
		past     int     // columns in which it was faulty
		doubt    int
	}
	first, end := s.span()
	r := ranking{faulty: make([]int, end-first)}
	places := make([]place, 0, len(s.nodes))
	for _, n := range s.nodes {
		if n.last.Time.IsZero() {
			continue
		}
		p, state := place{node: n}, s.state(n)
		p.fault = min(slices.Index(gravest, state), slices.Index(gravest, topics.Unknown))
		if state == topics.Slow {
			p.slowdown = math.Round(finite(n.last.Slowdown) * 10)
		}
		if n.last.Suspect {
			p.doubt = 1
		}
		for i := range n.verdicts {
			if c := &n.verdicts[i]; c.grade.faulty() && c.slot >= first {
				p.past++
				r.faulty[c.slot-first]++
			}
		}
		places = append(places, p)
	}
	slices.SortFunc(places, func(a, b place) int {
		if order := cmp.Or(a.fault-b.fault, cmp.Compare(b.slowdown, a.slowdown), b.past-a.past, b.doubt-a.doubt); order != 0 {
			return order
		}
		return cmp.Compare(a.last.Host, b.last.Host)
	})
	for _, p := range places {
		r.nodes = append(r.nodes, p.node)
	}
	return r
}

func (s *Store) summary(r ranking, fresh Freshness) Summary {
	summary := Summary{Cluster: s.cluster, Freshness: fresh, States: map[topics.State]int{}, Full: s.full}
	if !s.newest.IsZero() {
		summary.JudgedAt = new(s.newest.UTC())
	}
	for _, state := range gravest {
		summary.States[state] = 0
	}
	for _, n := range r.nodes {
		summary.States[s.state(n)]++
	}
	summary.OpenIncidents = len(s.incidents.list(isOpen))
	return summary
}

func isOpen(i *topics.Incident) bool { return !i.Change.Ends() }

func (s *Store) status(fresh Freshness) Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.rank()
	status := Status{s.summary(r, fresh), make([]Node, len(r.nodes)), incidentsOf(s.incidents.list(isOpen))}
	for i, n := range r.nodes {
		status.Nodes[i] = s.describe(n)
	}
	return status
}
