package detect

import (
	"cmp"
	"slices"

	"laggard/topics"
)

// Snapshot is all that a detector knows, in a form that gob can write. It
// shares memory with its detector, so write it before the next window.
type Snapshot struct {
	Hardware map[string]topics.Hardware
	Paper    *paper
	Ledger   *ledger
	// Loose are the attempts that only their nodes still hold. The rest are
	// written with their stages, since gob would write a shared one twice.
	Loose []*attempt
}

// Snapshot returns the detector's state.
func (d *Detector) Snapshot() Snapshot {
	snap := Snapshot{Hardware: d.groups.hardware}
	switch r := d.rule.(type) {
	case *paper:
		snap.Paper = r
	case *ledger:
		snap.Ledger = r
		for _, n := range r.Nodes {
			for _, a := range n.recent {
				if a.class == nil {
					snap.Loose = append(snap.Loose, a)
				}
			}
		}
	}
	return snap
}

// Restore returns a detector that carries on from a snapshot. If that was taken
// under the other method, only the hardware carries over.
func Restore(cfg Config, snap Snapshot) *Detector {
	d := New(cfg)
	for host, hardware := range snap.Hardware {
		d.Describe(host, hardware)
	}
	if l, ok := d.rule.(*ledger); ok && snap.Ledger != nil {
		snap.Ledger.minSlowdown, snap.Ledger.groups = l.minSlowdown, l.groups
		snap.Ledger.relink(snap.Loose)
		d.rule = snap.Ledger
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
	l.Nodes, l.Sources = made(l.Nodes), made(l.Sources)
	for _, s := range l.Sources {
		s.Stages, s.Failures, s.running = made(s.Stages), made(s.Failures), map[string]*attempt{}
		for _, st := range s.Stages {
			for _, c := range st.Classes {
				c.stage, c.source = st, s
				for _, a := range c.Attempts {
					if a.class = c; a.Status == running {
						s.running[a.Key] = a
					}
				}
				attempts = append(attempts, c.Attempts...)
			}
		}
	}
	slices.SortFunc(attempts, func(a, b *attempt) int { return cmp.Compare(a.Seq, b.Seq) })
	for _, a := range attempts {
		if a.node = l.Nodes[a.Host]; a.node == nil {
			a.node = &node{Host: a.Host} // forgotten before its stage was
		}
		if a.Recent {
			a.node.recent = append(a.node.recent, a)
		}
	}
}
