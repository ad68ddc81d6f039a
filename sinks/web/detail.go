package web

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"laggard/topics"
)

// detail is the answer of /api/v1/node.
type detail struct {
	Node row `json:"node"`
	axis
	charts
	Incidents []Incident `json:"incidents"`
	// Lost is the sum of their costs.
	Lost string `json:"lost,omitempty"`
	// Latest is its latest attempts, and Timelines has those of incidents, by id.
	Latest    *timeline            `json:"latest,omitempty"`
	Timelines map[string]*timeline `json:"timelines"`
}

// lookUp takes any spelling of a host. It gives the timeline of the incident with that id, or else of the first.
func (s *Store) lookUp(name, incident string) (detail, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hosts := s.meantBy(name)
	if len(hosts) == 0 {
		return detail{}, fmt.Errorf("there is no recent verdict or incident on a host called %s", name)
	}
	if len(hosts) > 1 {
		return detail{}, fmt.Errorf("more than one host is called %s: %s", name, strings.Join(hosts[:min(len(hosts), namedHosts)], ", "))
	}
	n, slots := s.nodes[hosts[0]], s.shown()
	if n == nil {
		n = &node{host: hosts[0]}
	}
	incidents := s.incidents.of(n.host)
	d := s.detail(n, slots, s.bands(s.group(n), n, slots))
	if len(incidents) > 0 {
		i := incidents[max(slices.IndexFunc(incidents, func(i *topics.Incident) bool { return i.ID == incident }), 0)]
		d.Timelines[i.ID] = s.scene(i).timeline()
	}
	return d, nil
}

// detail leaves the incidents' timelines to its caller.
func (s *Store) detail(n *node, slots []uint32, peers bands) detail {
	incidents := s.incidents.of(n.host)
	d := detail{
		Node: s.row(n, slots), axis: s.axis(slots), charts: s.charts(n, slots, peers), Incidents: s.tell(incidents),
		Latest: s.sceneAt(n, math.MaxInt64).timeline(), Timelines: map[string]*timeline{},
	}
	var lost time.Duration
	for _, i := range incidents {
		lost += i.Harm.Lost
	}
	if lost > 0 {
		d.Lost = topics.TaskTime(lost)
	}
	return d
}
