package web

import (
	"sync"
	"time"

	"laggard/internal/naming"
	"laggard/topics"
)

const (
	// maxHosts bounds the memory that a producer of made-up names can take.
	maxHosts = 30_000
	// samplesPerCell are enough for a mean. A large cluster takes fewer, to keep
	// near samplesPerSecond in all, but at least one.
	samplesPerCell   = 16
	samplesPerSecond = 100
	// keepEnded is the least time for which a host is listed after its last incident.
	keepEnded = 7 * 24 * time.Hour
	// AllTime is the history of a store that forgets nothing.
	AllTime = 250 * 365 * 24 * time.Hour
)

// Store is what the page knows. It is safe for concurrent use.
//
// It runs on event time, and only verdicts move that. A column starts as one
// window wide, and doubles whenever the verdicts outgrow the heat map, until
// that spans the history. From then on the oldest column is dropped.
type Store struct {
	cluster topics.Cluster
	history time.Duration

	mu             sync.Mutex
	step           time.Duration
	oldest, newest time.Time // of the verdicts
	nodes          map[string]*node
	roster         naming.Roster // of the nodes that have a verdict
	full           bool          // a host has been turned away
	incidents      incidents
}

// NewStore returns an empty store that keeps at least the given history.
func NewStore(cluster topics.Cluster, history time.Duration) *Store {
	return &Store{cluster: cluster, history: history, step: topics.Window, nodes: map[string]*node{}, incidents: incidents{}}
}

// slot takes the end of an interval, which belongs to the column before it.
func (s *Store) slot(end time.Time) uint32 {
	return uint32(max(end.UnixMilli()-1, 0) / s.step.Milliseconds())
}

// span returns the slots on show, from first to before end.
func (s *Store) span() (first, end uint32) {
	if s.newest.IsZero() {
		return 0, 0
	}
	end = s.slot(s.newest) + 1
	return end - min(end-s.slot(s.oldest), columns), end
}

// node returns nil if the store is full.
func (s *Store) node(host string) *node {
	n := s.nodes[host]
	if n == nil {
		if len(s.nodes) >= maxHosts {
			s.full = true
			return nil
		}
		n = &node{}
		s.nodes[host] = n
	}
	return n
}

// Verdict takes a verdict, in any order and any number of times.
func (s *Store) Verdict(v topics.Verdict) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reach(v.Time)
	if first, _ := s.span(); s.slot(v.Time) < first {
		return
	}
	if n := s.node(v.Host); n != nil {
		s.roster.Add(v.Host)
		n.verdictPlace(s.slot(v.Time)).add(verdictCellOf(&v, s.slot(v.Time)))
		if !v.Time.Before(n.last.Time) {
			n.last = v
		}
	}
}

// reach makes room for a verdict's time.
func (s *Store) reach(t time.Time) {
	before, _ := s.span()
	if t.Before(s.oldest) || s.oldest.IsZero() {
		s.oldest = t
	}
	if t.After(s.newest) {
		s.newest = t
	}
	for s.slot(s.newest)-s.slot(s.oldest) >= columns && s.step < s.history/columns {
		s.step *= 2
		for _, n := range s.nodes {
			n.coarsen()
		}
	}
	if first, _ := s.span(); first > before {
		for host, n := range s.nodes {
			if max(s.slot(n.last.Time), s.slot(n.sampled)) < first {
				delete(s.nodes, host)
				s.roster.Remove(host)
			}
		}
		s.incidents.forget(s.newest.Add(-max(s.history, keepEnded)))
		s.full = s.full && len(s.nodes) >= maxHosts
	}
}

// Sample takes a sample, unless its column has enough of them.
func (s *Store) Sample(sample topics.Sample) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sample.Host = s.roster.Find(sample.Host, sample.Time)
	if !s.hasRoom(s.nodes[sample.Host], sample.Time) {
		return
	}
	if n := s.node(sample.Host); n != nil {
		n.sampled = sample.Time
		n.samplePlace(s.slot(sample.Time)).add(sampleCellOf(&sample, s.slot(sample.Time)))
	}
}

// wants reports whether a sample is worth decoding.
func (s *Store) wants(host string, at time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hasRoom(s.nodes[s.roster.Find(host, at)], at)
}

// hasRoom takes a nil node for a new one.
func (s *Store) hasRoom(n *node, at time.Time) bool {
	slot := s.slot(at)
	first, end := s.span()
	if n == nil || slot < first {
		return slot >= first
	}
	// Samples go on while no job runs, and must not erase those beside the last verdicts.
	if held := n.samplePlace(slot).slot; held != slot && held >= first && held < end {
		return false
	}
	perCell := min(max(int64(s.step.Seconds())*samplesPerSecond/int64(len(s.nodes)), 1), samplesPerCell)
	part := func(t time.Time) int64 { return (t.UnixMilli() - 1) * perCell / s.step.Milliseconds() }
	return part(at) != part(n.sampled)
}

// Incident takes an incident's record, in any order and any number of times.
func (s *Store) Incident(i topics.Incident) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.incidents.add(i)
}
