package web

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

// chartedPeers is how many peers stand for a larger group.
const chartedPeers = 100

// charts is the answer of /api/v1/node.
type charts struct {
	Node row `json:"node"`
	axis
	ChartedPeers int                   `json:"charted_peers"`
	Count        series                `json:"count"`
	Expected     series                `json:"expected"`
	Threshold    series                `json:"threshold"`
	Score        comparison            `json:"score"`
	Resources    map[string]comparison `json:"resources"` // those that the node reports
}

// comparison sets a node against its peers' median, and their 10th and 90th percentile.
type comparison struct {
	Node   series `json:"node"`
	Low    series `json:"low"`
	Median series `json:"median"`
	High   series `json:"high"`
}

// series has a figure for each column, or NaN, which is written as null.
type series []float64

func (s series) MarshalJSON() ([]byte, error) {
	text := []byte{'['}
	for i, v := range s {
		if i > 0 {
			text = append(text, ',')
		}
		if math.IsNaN(v) {
			text = append(text, "null"...)
		} else {
			text = strconv.AppendFloat(text, v, 'g', 3, 64)
		}
	}
	return append(text, ']'), nil
}

// reading is one figure of a node in one column.
type reading func(n *node, slot uint32) float64

// evidence reads a verdict's figure. One that compared nothing has none.
func evidence(figure func(verdictCell) half) reading {
	return func(n *node, slot uint32) float64 {
		if c := n.verdictAt(slot); c.threshold != 0 || c.expected != 0 {
			return figure(c).float()
		}
		return math.NaN()
	}
}

func (s *Store) charts(host string) (charts, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.nodes[host]
	if n == nil || n.last.Time.IsZero() {
		return charts{}, false
	}
	peers := s.peers(n)
	c := charts{
		Node: s.row(n), axis: s.axis(), ChartedPeers: len(peers), Resources: map[string]comparison{},
		Count:     s.series(n, evidence(func(c verdictCell) half { return c.count })),
		Expected:  s.series(n, evidence(func(c verdictCell) half { return c.expected })),
		Threshold: s.series(n, evidence(func(c verdictCell) half { return c.threshold })),
		Score:     s.compare(n, peers, evidence(func(c verdictCell) half { return c.score })),
	}
	reach := uint32(slowestScrape / s.step)
	for r := range resources {
		against := s.compare(n, peers, func(n *node, slot uint32) float64 { return n.sampleOver(slot, reach).shares[r].float() })
		if slices.ContainsFunc(against.Node, func(v float64) bool { return !math.IsNaN(v) }) {
			c.Resources[resources[r].name] = against
		}
	}
	return c, true
}

// peers returns the nodes that it may be judged against, or an even choice of them.
func (s *Store) peers(n *node) []*node {
	var all []*node
	for _, peer := range s.nodes {
		if peer != n && !peer.last.Time.IsZero() && (n.last.Fallback || peer.last.Group == n.last.Group) {
			all = append(all, peer)
		}
	}
	slices.SortFunc(all, func(a, b *node) int { return cmp.Compare(a.last.Host, b.last.Host) })
	chosen := make([]*node, min(len(all), chartedPeers))
	for i := range chosen {
		chosen[i] = all[i*len(all)/len(chosen)]
	}
	return chosen
}

func (s *Store) series(n *node, read reading) (values series) {
	for slot, end := s.span(); slot < end; slot++ {
		values = append(values, read(n, slot))
	}
	return values
}

func (s *Store) compare(n *node, peers []*node, read reading) comparison {
	c := comparison{Node: s.series(n, read)}
	values := make([]float64, 0, len(peers))
	quantile := func(p float64) float64 {
		if len(values) == 0 {
			return math.NaN()
		}
		// Between two ranks, so that the median of four peers is not the second of them.
		rank, part := math.Modf(p * float64(len(values)-1))
		return values[int(rank)]*(1-part) + values[min(int(rank)+1, len(values)-1)]*part
	}
	for slot, end := s.span(); slot < end; slot++ {
		values = values[:0]
		for _, peer := range peers {
			if v := read(peer, slot); !math.IsNaN(v) {
				values = append(values, v)
			}
		}
		slices.Sort(values)
		c.Low, c.Median, c.High = append(c.Low, quantile(0.1)), append(c.Median, quantile(0.5)), append(c.High, quantile(0.9))
	}
	return c
}
