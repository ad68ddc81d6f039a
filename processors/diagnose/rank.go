package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"laggard/topics"
)

// finding is a resource that stands out on a node.
type finding struct {
	cause topics.Cause
	score float64
	words string
}

// norm is what a group's sound nodes show of each signal.
type norm [signalCount]struct {
	known             bool
	low, median, high float64
}

// normOf reads the nodes that are in v's group and not faulty.
func (d *Diagnoser) normOf(v topics.Verdict, verdicts []topics.Verdict) *norm {
	const enough = 200
	var peers []*history
	for i := range verdicts {
		peer := &verdicts[i]
		if h := d.Hosts[peer.Host]; h != nil && !peer.State.Faulty() && (v.Fallback || peer.Group == v.Group) {
			peers = append(peers, h)
		}
	}
	var values [signalCount][]float64
	for i := 0; i < len(peers); i += 1 + len(peers)/enough {
		for sig, value := range peers[i].profile(v.Time).values {
			if value.Known {
				values[sig] = append(values[sig], value.Value)
			}
		}
	}
	var n norm
	for sig, all := range values {
		if slices.Sort(all); len(all) > 0 {
			edge := (len(all) - 1) / 5
			n[sig].known, n[sig].low, n[sig].high = true, all[edge], all[len(all)-1-edge]
			n[sig].median = (all[(len(all)-1)/2] + all[len(all)/2]) / 2
		}
	}
	return &n
}

// rank lists the resources on which a node stands apart from its peers, furthest first.
func rank(node profile, peers *norm) []finding {
	var findings []finding
	for sig, m := range meanings {
		value, usual := node.values[sig], peers[sig]
		if !value.Known || !usual.known {
			continue
		}
		// Against the peers most like it: a busy node is not odd while some peers are as busy.
		gap := min(m.gap(value.Value, usual.low), m.gap(value.Value, usual.high))
		if gap < 1 {
			continue
		}
		f := finding{cause: m.cause, score: m.weight * gap / (gap + 1)}
		if m.format != nil {
			f.words = fmt.Sprintf(m.phrase, m.format(value.Value), m.format(usual.median), deviceName(signal(sig), node.devices[sig]))
		}
		findings = append(findings, f)
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(b.score, a.score) })

	var causes []finding
	for _, f := range findings {
		if i := slices.IndexFunc(causes, func(c finding) bool { return c.cause == f.cause }); i < 0 {
			causes = append(causes, f)
		} else {
			causes[i].words = cmp.Or(causes[i].words, f.words)
		}
	}
	for i, c := range causes {
		causes[i].words = joinClauses(c.words, culprit(c.cause, node.processes))
	}
	return causes
}

// rankAsPaper marks each of CPU, memory and I/O that is under 20% or over 80%.
// The paper does not rank its marks; the highest use comes first here.
func rankAsPaper(node profile) []finding {
	var findings []finding
	for _, use := range []struct {
		signal signal
		name   string
	}{{cpuUsage, "CPU use"}, {memoryUsed, "memory use"}, {diskBusy, "I/O load"}} {
		if v := node.values[use.signal]; v.Known && (v.Value < 0.2 || v.Value > 0.8) {
			findings = append(findings, finding{meanings[use.signal].cause, 1 + v.Value, use.name + " is " + percent(v.Value)})
		}
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(b.score, a.score) })
	return findings
}

// examination is what a node's samples say at one time.
type examination struct {
	findings []finding
	// doubt says why there is no finding.
	doubt string
	blind bool // there was nothing to compare
}

// examiner examines the faulty nodes of one window, working out each norm once.
func (d *Diagnoser) examiner(end time.Time, verdicts []topics.Verdict) func(topics.Verdict) examination {
	type groupKey struct {
		name string
		all  bool
	}
	norms := map[groupKey]*norm{}
	return func(v topics.Verdict) examination {
		node := d.Hosts[v.Host].profile(end)
		switch {
		case v.State == topics.Lost:
			return examination{}
		case !node.sampled:
			return examination{doubt: "no samples came from it", blind: true}
		case v.Method == topics.Paper:
			return examination{findings: rankAsPaper(node), doubt: "no use is under 20% or over 80%"}
		}
		key := groupKey{v.Group, v.Fallback}
		if norms[key] == nil {
			norms[key] = d.normOf(v, verdicts)
		}
		if *norms[key] == (norm{}) {
			return examination{doubt: "no samples came from its peers", blind: true}
		}
		return examination{findings: rank(node, norms[key]), doubt: "its CPU, memory, disks and network look like its peers'"}
	}
}
