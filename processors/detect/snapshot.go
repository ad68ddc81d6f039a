package detect

import (
	"bytes"
	"encoding/gob"
	"math"
	"slices"

	"github.com/klauspost/compress/zstd"

	"laggard/topics"
)

// Snapshot is all that a detector knows, in a form that gob can write. It
// shares memory with its detector, so write it before the next window.
type Snapshot struct {
	Hardware  map[string]topics.Hardware
	Described map[string]float64
	Paper     *paper
	// Ledger has sources of its own only in a checkpoint of format 1.
	Ledger  *ledger
	Sources map[string]packed[*source]
	// Strays are the attempts that only their nodes still hold. The rest are
	// written with their stages, since gob would write a shared one twice.
	Strays []packed[[]*attempt]
	// Loose are the strays of a checkpoint of format 1.
	Loose []*attempt
}

// packed is a part of a snapshot that is compressed by itself. gob holds a whole
// message in memory, and a large cluster's would be as big as all its state.
type packed[T any] struct{ part T }

func (p packed[T]) GobEncode() ([]byte, error) {
	var plain bytes.Buffer
	err := gob.NewEncoder(&plain).Encode(p.part)
	return zstd.EncodeTo(nil, plain.Bytes()), err
}

func (p *packed[T]) GobDecode(data []byte) error {
	plain, err := zstd.DecodeTo(nil, data)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(plain)).Decode(&p.part)
}

// Snapshot returns the detector's state.
func (d *Detector) Snapshot() Snapshot {
	snap := Snapshot{Hardware: d.groups.hardware, Described: d.groups.heard}
	switch r := d.rule.(type) {
	case *paper:
		snap.Paper = r
	case *ledger:
		snap.take(*r)
	}
	return snap
}

func (snap *Snapshot) take(l ledger) {
	const straysEach = 4096
	snap.Sources = map[string]packed[*source]{}
	for id, s := range l.Sources {
		snap.Sources[id] = packed[*source]{s}
	}
	var strays []*attempt
	for _, n := range l.Nodes {
		for _, a := range n.recent {
			if a.class == nil {
				strays = append(strays, a)
			}
		}
	}
	for part := range slices.Chunk(strays, straysEach) {
		snap.Strays = append(snap.Strays, packed[[]*attempt]{part})
	}
	l.Sources = nil
	snap.Ledger = &l
}

// ledger puts together what take took apart.
func (snap *Snapshot) ledger() *ledger {
	l, strays := snap.Ledger, snap.Loose
	l.Nodes, l.Sources = made(l.Nodes), made(l.Sources)
	for id, s := range snap.Sources {
		l.Sources[id] = s.part
	}
	for _, more := range snap.Strays {
		strays = append(strays, more.part...)
	}
	l.relink(strays)
	return l
}

// Restore returns a detector that carries on from a snapshot. If that was taken
// under the other method, only the hardware carries over.
func Restore(cfg Config, snap Snapshot) *Detector {
	d := New(cfg)
	for host, hardware := range snap.Hardware {
		d.Describe(host, hardware)
	}
	if snap.Described != nil {
		d.groups.heard = snap.Described
	}
	if fresh, ok := d.rule.(*ledger); ok && snap.Ledger != nil {
		l := snap.ledger()
		l.minSlowdown, l.groups, d.rule = fresh.minSlowdown, fresh.groups, l
	} else if !ok && snap.Paper != nil {
		p := snap.Paper
		p.reading, p.Nodes, p.Sources = cfg.PaperScore, made(p.Nodes), made(p.Sources)
		for _, s := range p.Sources {
			s.Reduces = made(s.Reduces)
		}
		d.rule = p
	}
	return d
}

// made returns a map that can be written to: gob may leave an empty one nil.
func made[K comparable, V any](m map[K]V) map[K]V {
	if m == nil {
		return map[K]V{}
	}
	return m
}

// relink rebuilds the pointers and indexes that a snapshot leaves out.
func (l *ledger) relink(attempts []*attempt) {
	for _, s := range l.Sources {
		s.Stages, s.Failures, s.running = made(s.Stages), made(s.Failures), map[string]*attempt{}
		for _, st := range s.Stages {
			for _, c := range st.Classes {
				c.stage, c.source = st, s
				for _, a := range c.Attempts {
					if a.class, a.Reduce = c, st.Reduce; a.Status == running {
						s.running[a.Key] = a
					}
				}
				attempts = append(attempts, c.Attempts...)
			}
		}
	}
	slices.SortFunc(attempts, bySeq)
	for _, a := range attempts {
		if a.node = l.Nodes[a.Host]; a.node == nil {
			a.node = &node{Host: a.Host} // forgotten before its stage was
		}
		if a.Sure == 0 { // format 1 has one crowd, and one clock
			a.Sure, a.SureAt = a.Crowd, a.node.Sure-(a.node.Share-a.ShareAt)
			a.node.Slots = max(a.node.Slots, int(math.Ceil(a.Crowd)))
		}
		if a.Recent {
			a.node.recent = append(a.node.recent, a)
		}
	}
}
