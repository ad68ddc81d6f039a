package web

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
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
	// Suspects counts the nodes with evidence against them that falls short of an incident.
	Suspects int `json:"suspects,omitempty"`
	// Full is set if there are more hosts than the page keeps.
	Full bool `json:"full,omitempty"`
	// NoSamples have tasks, and NoTasks have samples. A host in each may be one machine under two names.
	NoSamples *Hosts `json:"no_samples,omitempty"`
	NoTasks   *Hosts `json:"no_tasks,omitempty"`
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
	Standing
}

// Standing is what the API, `laggard status` and `laggard analyze` say of a node beside its state.
type Standing struct {
	// Suspect is set while it is faulty, or has evidence against it.
	Suspect bool `json:"suspect,omitempty"`
	// Why says why its state is unknown, as a clause that follows its name.
	Why      string `json:"why,omitempty"`
	Relapses int    `json:"relapses,omitempty"`
}

// StandingOf returns a verdict's standing.
func StandingOf(v *topics.Verdict) Standing { return Standing{v.Suspect, v.Why, v.Relapses} }

// Note puts the standing of a node in this state in a few words.
func (s Standing) Note(state topics.State) string {
	var notes []string
	if s.Suspect && !state.Faulty() {
		notes = append(notes, "suspect")
	}
	if s.Why != "" {
		notes = append(notes, s.Why)
	}
	if s.Relapses > 0 {
		notes = append(notes, "relapses: "+strconv.Itoa(s.Relapses))
	}
	return strings.Join(notes, "; ")
}

func rounded(v float64) float64 { return math.Round(finite(v)*100) / 100 }

// current returns a node's state and standing, which lapse when its verdicts stop.
func (s *Store) current(n *node) (topics.State, Standing) {
	if s.newest.Sub(n.last.Time) > silentAfter {
		return topics.Unknown, Standing{Why: "has had no recent verdict"}
	}
	return n.last.State, StandingOf(&n.last)
}

func (s *Store) describe(n *node) Node {
	v := &n.last
	state, standing := s.current(n)
	return Node{
		v.Host, state, rounded(v.Slowdown), rounded(v.Count), rounded(v.Expected), rounded(v.Score), rounded(v.Threshold),
		v.Peers, v.Group, v.Fallback, standing,
	}
}

// ranking is the nodes that have a verdict, worst first.
type ranking struct {
	nodes  []*node
	faulty []int // how many were, in each column
}

// rank puts first the nodes that are faulty, then those that are suspect, and then
// those that were faulty. The rest go by name, so that they hold still.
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
		p := place{node: n}
		state, standing := s.current(n)
		p.fault = min(slices.Index(gravest, state), slices.Index(gravest, topics.Unknown))
		if state == topics.Slow {
			p.slowdown = math.Round(finite(n.last.Slowdown) * 10)
		}
		if standing.Suspect {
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
		if order := cmp.Or(a.fault-b.fault, cmp.Compare(b.slowdown, a.slowdown), b.doubt-a.doubt, b.past-a.past); order != 0 {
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
		state, standing := s.current(n)
		summary.States[state]++
		if standing.Suspect && !state.Faulty() {
			summary.Suspects++
		}
	}
	gaps := s.gaps()
	summary.NoSamples, summary.NoTasks = hostsOf(gaps.NoSamples), hostsOf(gaps.NoTasks)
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
