package diagnose

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"laggard/topics"
)

// lookback is how far before a verdict its samples reach.
const lookback = 30 * time.Second

// Bears reports whether a sample is recent enough to bear on the window that ends at end.
func Bears(sampled, end time.Time) bool { return !sampled.Before(end.Add(-lookback)) }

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
	Last      int64    // Unix time of the newest sample
	Devices   []device // the worst of each kind, when last read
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
	b.Last = max(b.Last, s.Time.Unix())
	if len(s.Processes) > 0 {
		b.Processes = s.Processes
	}
	read(s, func(sig signal, value topics.Gauge, name string) {
		if !value.Known || b.Seconds[sig]&second != 0 {
			return
		}
		b.Sum[sig] += float32(value.Value)
		b.Seconds[sig] |= second
		if name != "" {
			b.name(sig, name)
		}
	})
}

func (b *bucket) name(sig signal, name string) {
	if i := slices.IndexFunc(b.Devices, func(d device) bool { return d.Signal == sig }); i >= 0 {
		b.Devices[i].Name = name
	} else {
		b.Devices = append(b.Devices, device{sig, name})
	}
}

func (h *history) find(end int64) (int, bool) {
	i, found := len(h.Buckets), false
	if i > 0 && h.Buckets[i-1].End >= end {
		i, found = slices.BinarySearchFunc(h.Buckets, end, func(b bucket, end int64) int { return cmp.Compare(b.End, end) })
	}
	return i, found
}

// reached reports whether the node's samples have come up to end, give or take the last.
func (h *history) reached(end time.Time) bool {
	return h != nil && len(h.Buckets) > 0 && h.Buckets[len(h.Buckets)-1].Last >= end.Unix()-1
}

// profile is a node's mean signals over the lookback.
type profile struct {
	sampled   bool
	values    [signalCount]topics.Gauge
	devices   [signalCount]string
	processes []topics.Process
}

func (h *history) profile(end time.Time) (p profile) {
	if h == nil {
		return p
	}
	var counts [signalCount]int
	from, _ := h.find(end.Add(topics.Window - lookback).Unix())
	for i := from; i < len(h.Buckets) && h.Buckets[i].End <= end.Unix(); i++ {
		b := &h.Buckets[i]
		p.sampled = true
		for sig := range signalCount {
			p.values[sig].Value += float64(b.Sum[sig])
			counts[sig] += bits.OnesCount8(b.Seconds[sig])
		}
		for _, d := range b.Devices {
			p.devices[d.Signal] = d.Name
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
