package prometheus

import (
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"laggard/topics"
)

// target is one node_exporter.
type target struct{ instance, label string }

// key is one series of a target.
type key struct {
	figure figure
	item   string
}

// scrape is what a target said at one time.
type scrape struct {
	target target
	host   string
	at     time.Time
	values map[key]float64
}

func (s *scrape) gauge(f figure, item string) topics.Gauge {
	value, ok := s.values[key{f, item}]
	return topics.Gauge{Value: value, Known: ok}
}

// items lists a figure's disks, links or models, in order.
func (s *scrape) items(f figure) (items []string) {
	for k := range s.values {
		if k.figure == f {
			items = append(items, k.item)
		}
	}
	slices.Sort(items)
	return items
}

// scrapesIn returns each scrape once, in order, however many of the query's steps saw it.
func (c Config) scrapesIn(answer model.Matrix) (scrapes []*scrape) {
	type sighting struct {
		target target
		step   model.Time
	}
	seen := map[sighting]*scrape{}
	for _, series := range answer {
		if figure(series.Metric[figureLabel]) != scrapedAt {
			continue
		}
		for i, point := range series.Values {
			if i == 0 || point.Value != series.Values[i-1].Value {
				s := &scrape{
					target: c.targetOf(series.Metric), host: topics.HostName(string(series.Metric[itemLabel])),
					at: time.UnixMilli(int64(math.Round(float64(point.Value) * 1000))).UTC(), values: map[key]float64{},
				}
				seen[sighting{s.target, point.Timestamp}], scrapes = s, append(scrapes, s)
			}
		}
	}
	for _, series := range answer {
		t, k := c.targetOf(series.Metric), key{figure(series.Metric[figureLabel]), string(series.Metric[itemLabel])}
		for _, point := range series.Values {
			if s, value := seen[sighting{t, point.Timestamp}], float64(point.Value); s != nil && value >= 0 && !math.IsInf(value, 0) {
				s.values[k] = value
			}
		}
	}
	slices.SortStableFunc(scrapes, func(a, b *scrape) int { return a.at.Compare(b.at) })
	return scrapes
}

func (c Config) targetOf(labels model.Metric) target {
	t := target{instance: string(labels[model.InstanceLabel])}
	if c.HostLabel != nodename {
		t.label = string(labels[model.LabelName(c.HostLabel)])
	}
	return t
}

// namesakes returns the names that targets at several addresses have, as two clusters' node1 may.
func namesakes(latest map[target]*scrape) map[string]bool {
	addresses, shared := map[string]string{}, map[string]bool{}
	for t, s := range latest {
		address := topics.HostName(t.instance)
		if other, ok := addresses[s.host]; ok && other != address {
			shared[s.host] = true
		}
		addresses[s.host] = address
	}
	return shared
}

// name falls back on a target's address if its own name would not tell it apart.
func (s *scrape) name(shared map[string]bool) string {
	if s.host == "" || shared[s.host] {
		return topics.HostName(s.target.instance)
	}
	return s.host
}
