package diagnose

import (
	"maps"
	"slices"
	"strings"
	"time"

	"laggard/topics"
)

// baseline is what a node shows while it is healthy and at work: a running mean of its profiles.
type baseline struct {
	Values [signalCount]float32
	Looks  [signalCount]uint8 // the profiles in each mean, up to baselineLooks
	Busy   float32
	Count  uint8 // the profiles in Busy

	Processes []footprint
	Lists     uint8 // the lists of processes in their means
}

// footprint is the mean use of each resource by one kind of process.
type footprint struct {
	Kind kind
	Use  [len(resources)]float32
}

// learn updates the baselines once in each lookback, and drops those of forgotten hosts.
func (d *Diagnoser) learn(end time.Time, verdicts []topics.Verdict) {
	if !end.Truncate(lookback).Equal(end) {
		return
	}
	if d.Baselines == nil {
		d.Baselines = map[string]*baseline{}
	}
	for i := range verdicts {
		v := &verdicts[i]
		if v.State != topics.Healthy || v.Suspect || v.Busy < atWork {
			continue
		}
		if p := d.Hosts[v.Host].profile(end); p.sampled {
			if d.Baselines[v.Host] == nil {
				d.Baselines[strings.Clone(v.Host)] = &baseline{}
			}
			d.Baselines[v.Host].add(&p, v.Busy)
		}
	}
	maps.DeleteFunc(d.Baselines, func(host string, _ *baseline) bool {
		_, judged := findVerdict(verdicts, host)
		return !judged
	})
}

// share counts one more value into a running mean, and returns its part in it.
func share(looks *uint8) float32 {
	*looks = min(*looks+1, baselineLooks)
	return 1 / float32(*looks)
}

func (b *baseline) add(p *profile, busy float64) {
	b.Busy += share(&b.Count) * (float32(busy) - b.Busy)
	for sig, value := range p.values {
		if value.Known {
			b.Values[sig] += share(&b.Looks[sig]) * (float32(value.Value) - b.Values[sig])
		}
	}
	if len(p.processes) > 0 {
		b.addProcesses(p.processes)
	}
}

func (b *baseline) addProcesses(list []topics.Process) {
	for i := range list {
		k := kindOf(&list[i])
		if notable(k, list) && !slices.ContainsFunc(b.Processes, func(f footprint) bool { return f.Kind == k }) {
			b.Processes = append(b.Processes, footprint{Kind: kind{strings.Clone(k.Name), strings.Clone(k.User)}})
		}
	}
	part := share(&b.Lists)
	for i := range b.Processes {
		f := &b.Processes[i]
		for r := range resources {
			f.Use[r] += part * (float32(heaviest(f.Kind, r, list)) - f.Use[r])
		}
	}
	b.Processes = slices.DeleteFunc(b.Processes, func(f footprint) bool { return f.faded() && !notable(f.Kind, list) })
}

func notable(k kind, list []topics.Process) bool {
	for r := range resources {
		if heaviest(k, r, list) >= trifle*resources[r].unit {
			return true
		}
	}
	return false
}

func (f footprint) faded() bool {
	for r, use := range f.Use {
		if float64(use) >= trifle*resources[r].unit {
			return false
		}
	}
	return true
}

func (b *baseline) levels() (l levels) {
	if b != nil {
		for sig, looks := range b.Looks {
			l[sig] = topics.Gauge{Value: float64(b.Values[sig]), Known: looks > 0}
		}
	}
	return l
}

func (b *baseline) busy() float64 {
	if b == nil {
		return 0
	}
	return float64(b.Busy)
}

// use is unknown for a node that has never listed its processes.
func (b *baseline) use(k kind, resource int) topics.Gauge {
	if b == nil || b.Lists == 0 {
		return topics.Gauge{}
	}
	for _, f := range b.Processes {
		if f.Kind == k {
			return topics.Known(float64(f.Use[resource]))
		}
	}
	return topics.Known(0)
}
