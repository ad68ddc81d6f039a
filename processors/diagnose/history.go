package diagnose

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"laggard/topics"
)

// Bears reports whether a sample is recent enough to bear on the window that ends at end.
func Bears(sampled, end time.Time) bool { return !sampled.Before(end.Add(-standsFor)) }

// history is a node's recent samples, a bucket to a window.
type history struct {
	Buckets []bucket // in order
}

// bucket sums one window's samples.
type bucket struct {
	End     int64 // Unix time
	Arrived int64 // Unix time; zero away from Kafka
	Sum     [signalCount]float32
	// Seconds has a bit for each second that Sum includes, so that a sample
	// that is delivered twice counts once.
	Seconds   [signalCount]uint8
	Last      int64                 // Unix time of the newest sample
	Devices   [deviceSignals]string // the worst disk or link, when last read
	Processes []topics.Process
}

func (h *history) add(s *topics.Sample, arrived time.Time) {
	end := topics.WindowEnd(s.Time).Unix()
	i, found := h.find(end)
	if !found {
		h.Buckets = slices.Insert(h.Buckets, i, bucket{End: end})
	}
	b, second := &h.Buckets[i], uint8(1)<<(end-1-s.Time.Unix())
	if !arrived.IsZero() {
		b.Arrived = arrived.Unix()
	}
	// A sample that comes again must not bring back an older list.
	if len(s.Processes) > 0 && (len(b.Processes) == 0 || s.Time.Unix() >= b.Last) {
		b.Processes = s.Processes
	}
	b.Last = max(b.Last, s.Time.Unix())
	read(s, func(sig signal, value topics.Gauge, name string) {
		if !value.Known || b.Seconds[sig]&second != 0 {
			return
		}
		b.Sum[sig] += float32(value.Value)
		b.Seconds[sig] |= second
		if name != "" {
			b.Devices[sig] = name
		}
	})
}

// find searches from the newest bucket, where nearly every sample goes.
func (h *history) find(end int64) (int, bool) {
	i := len(h.Buckets)
	for i > 0 && h.Buckets[i-1].End > end {
		i--
	}
	if i > 0 && h.Buckets[i-1].End == end {
		return i - 1, true
	}
	return i, false
}

// followed reports whether the bucket after the i'th comes within a lookback, so that no window lacks both.
func (h *history) followed(i int) bool {
	return i+1 < len(h.Buckets) && h.Buckets[i+1].End-h.Buckets[i].End <= int64(lookback.Seconds())
}

// reached reports whether the node's samples have come up to end, give or take the last.
func (h *history) reached(end time.Time) bool {
	return h != nil && len(h.Buckets) > 0 && h.Buckets[len(h.Buckets)-1].Last >= end.Unix()-1
}

// recent returns the buckets of the lookback before end, or else one that stands in for them.
func (h *history) recent(end time.Time) []bucket {
	if h == nil {
		return nil
	}
	from, _ := h.find(end.Add(topics.Window - lookback).Unix())
	to, _ := h.find(end.Unix() + 1)
	if from == to && from > 0 && Bears(time.Unix(h.Buckets[from-1].Last, 0), end) {
		from--
	}
	return h.Buckets[from:to]
}

// levels holds a value for each signal.
type levels [signalCount]topics.Gauge

// profile is a node's mean signals over the lookback.
type profile struct {
	sampled   bool
	stale     bool // a sample from before the lookback stands in
	values    levels
	devices   [deviceSignals]string
	processes []topics.Process // as last listed
}

func (h *history) profile(end time.Time) (p profile) {
	var counts [signalCount]int
	buckets := h.recent(end)
	for i := range buckets {
		b := &buckets[i]
		p.sampled, p.stale = true, b.End <= end.Add(-lookback).Unix()
		for sig := range signalCount {
			p.values[sig].Value += float64(b.Sum[sig])
			counts[sig] += bits.OnesCount8(b.Seconds[sig])
		}
		for sig, name := range b.Devices {
			p.devices[sig] = cmp.Or(name, p.devices[sig])
		}
		if len(b.Processes) > 0 {
			p.processes = b.Processes
		}
	}
	for sig, n := range counts {
		if n > 0 {
			p.values[sig] = topics.Known(p.values[sig].Value / float64(n))
		}
	}
	return p
}

// meanProcesses averages the lookback's lists, so that a command that one scan caught does not look like a hog.
func (h *history) meanProcesses(end time.Time) (mean []topics.Process) {
	lists := 0.0
	for _, b := range h.recent(end) {
		if len(b.Processes) > 0 {
			lists++
		}
		for _, p := range b.Processes {
			i := slices.IndexFunc(mean, func(m topics.Process) bool { return m.Name == p.Name && m.User == p.User && m.Container == p.Container })
			if i < 0 {
				mean = append(mean, p)
				continue
			}
			m := &mean[i]
			m.PID, m.IORate.Known = p.PID, m.IORate.Known || p.IORate.Known
			m.CPU.Value += p.CPU.Value
			m.Memory.Value += p.Memory.Value
			m.IORate.Value += p.IORate.Value
		}
	}
	for i := range mean {
		mean[i].CPU.Value /= lists
		mean[i].Memory.Value /= lists
		mean[i].IORate.Value /= lists
	}
	return mean
}
