package web

import (
	"cmp"
	"maps"
	"slices"

	"laggard/internal/naming"
)

// byName returns the nodes that have a verdict. The slice is never changed.
func (s *Store) byName() []*node {
	if s.sorted == nil {
		s.sorted = slices.DeleteFunc(slices.Collect(maps.Values(s.nodes)), func(n *node) bool { return !n.judged() })
		slices.SortFunc(s.sorted, func(a, b *node) int { return cmp.Compare(a.host, b.host) })
	}
	return s.sorted
}

// meantBy returns the host of that name, or else those whose name lacks or adds a domain.
// The roster is not asked, because it would learn from a reader's typing mistake.
func (s *Store) meantBy(name string) (hosts []string) {
	if s.roster.Nodes[name] || s.incidents[name] != nil {
		return []string{name}
	}
	short, _ := naming.Short(name)
	for _, host := range slices.AppendSeq(slices.Collect(maps.Keys(s.roster.Nodes)), maps.Keys(s.incidents)) {
		if own, _ := naming.Short(host); own == name || host == short {
			hosts = append(hosts, host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// markAway asks why each node is out of service, if it is. The answer may need DNS, so no lock is held.
func (s *Store) markAway(why func(host string) string) {
	s.mu.Lock()
	nodes := s.byName()
	s.mu.Unlock()
	away := map[string]string{}
	for _, n := range nodes {
		if reason := why(n.host); reason != "" {
			away[n.host] = reason
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.away = away
}
