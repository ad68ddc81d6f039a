package rivals

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"
)

const (
	lookEvery = 10 * time.Second // Envoy's interval; HDFS reports only every 30 minutes
	kept      = 5                // attempts for each node
	staleness = time.Hour
	madToSD   = 1.4826
)

func (h *host) remember(a *attempt) {
	h.recent = append(h.recent[max(0, len(h.recent)+1-kept):], a)
}

// latency stands in for a node's request latency: the mean time of its latest
// attempts, each in medians of its stage. It is zero if there are none.
func (h *host) latency(now time.Time) float64 {
	var sum, count float64
	for _, a := range h.recent {
		if typical := median(a.stage.seconds); typical > 0 && now.Sub(a.end) < staleness {
			sum += a.seconds() / typical
			count++
		}
	}
	return sum / max(1, count)
}

// compareNodes applies the rules that look for an outlier among nodes. Envoy
// looks for a low value, so it is given speeds.
func (t *tracker) compareNodes(now time.Time) {
	var (
		hosts             = make([]*host, 0, len(t.hosts))
		latencies, speeds = make([]float64, 0, len(t.hosts)), make([]float64, 0, len(t.hosts))
	)
	for _, h := range t.hosts {
		if l := h.latency(now); l > 0 {
			hosts, latencies, speeds = append(hosts, h), append(latencies, l), append(speeds, 1/l)
		}
	}
	if len(hosts) == 0 {
		return
	}
	sorted := slices.Clone(latencies)
	slices.Sort(sorted)
	middle := median(sorted)
	for i, l := range sorted {
		sorted[i] = math.Abs(l - middle)
	}
	slices.Sort(sorted)
	usual := middle + 3*madToSD*median(sorted)
	mean, sd := stat.PopMeanStdDev(speeds, nil)

	for i, r := range t.rules {
		if r.Rival != HDFS && r.Rival != Envoy || len(hosts) < r.minNodes {
			continue
		}
		hdfs := r.Rival == HDFS
		for k, h := range hosts {
			if hdfs && latencies[k] > max(r.Threshold*middle, usual) || !hdfs && speeds[k] < mean-r.Threshold*sd {
				h.flag(i, now, now)
			}
		}
	}
}
