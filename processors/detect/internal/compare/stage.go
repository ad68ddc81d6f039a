package compare

import (
	"slices"

	"laggard/processors/detect/internal/model"
)

// stageKey names attempts whose times can be compared. Those that waited had
// fetched most of their input before their clocks began, so they stand apart.
type stageKey struct {
	Job    string `cbor:"1,keyasint"`
	Name   string `cbor:"2,keyasint"`
	Waited bool   `cbor:"3,keyasint,omitzero"`
}

// stage is the tasks of a job that run the same code.
type stage struct {
	Key     stageKey         `cbor:"1,keyasint"`
	Reduce  bool             `cbor:"2,keyasint,omitzero"`
	Heard   float64          `cbor:"3,keyasint"`
	Classes []*class         `cbor:"4,keyasint,omitempty"`
	Lanes   map[string]*lane `cbor:"5,keyasint,omitempty"` // by host
	Steps   steps            `cbor:"6,keyasint,omitzero"`
	// Usual is a rough time for its attempts. A wave under it needs no comparing until it ends.
	Usual    float64  `cbor:"7,keyasint,omitzero"`
	Failures failures `cbor:"8,keyasint"`

	open []*wave `cbor:"-"` // those that their nodes have not had the last word on, in the order of Seq
}

// class is a stage's waves on one group of like nodes.
type class struct {
	Name  string  `cbor:"1,keyasint"`
	Waves []*wave `cbor:"2,keyasint"` // in the order of Seq
}

// lane is one node's part in a stage. A large cluster has hundreds of thousands.
type lane struct {
	Last      point `cbor:"1,keyasint,omitzero"` // of its last wave to end
	Steps     steps `cbor:"2,keyasint,omitzero"`
	Outcomes  tally `cbor:"3,keyasint,omitzero"`
	Pace      pace  `cbor:"4,keyasint,omitzero"` // of its last wave to be compared whole
	Unserving bool  `cbor:"5,keyasint,omitzero"` // a fetch from it has failed

	latest *wave  `cbor:"-"`
	mark   uint64 `cbor:"-"` // the last search for peers that met it
}

func (s *stage) lane(host string) *lane {
	if s.Lanes[host] == nil {
		if s.Lanes == nil {
			s.Lanes = map[string]*lane{}
		}
		s.Lanes[host] = &lane{}
	}
	return s.Lanes[host]
}

// class returns nil if no node of that class has run the stage.
func (s *stage) class(name string) *class {
	for _, c := range s.Classes {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// trim forgets the oldest waves, which no open one needs as peers.
func (s *stage) trim(m *model.Model) {
	for _, c := range s.Classes {
		extra := len(c.Waves) - 3*len(s.open) - 4*m.Peers
		if extra < m.Peers+len(s.open)/4 {
			continue
		}
		c.Waves = slices.DeleteFunc(c.Waves, func(w *wave) bool {
			if extra--; extra < 0 || w.Attempts != nil {
				return false
			}
			if w.lane.latest == w {
				w.lane.latest = nil
			}
			return true
		})
	}
}
