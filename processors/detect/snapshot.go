package detect

import (
	"laggard/topics"
	"laggard/topics/stored"
)

// Snapshot is all that a detector knows, in a form that gob can write. Checkpoints
// of formats 1 and 2 hold one. New code should use [Detector.Save].
type Snapshot struct {
	Hardware  map[string]topics.Hardware
	Described map[string]float64
	Paper     *paper
	Default   saved

	// These are the default method's state in those checkpoints. Format 1 has its
	// sources in Ledger and its strays in Loose.
	Ledger  *ledger
	Sources map[string]packed[*source]
	Strays  []packed[[]*attempt] // attempts that only their nodes still hold
	Loose   []*attempt
}

// saved is a stored [clusterState]. It is checked as gob reads it, since [Restore] cannot fail.
type saved struct{ data []byte }

func (s saved) GobEncode() ([]byte, error) { return s.data, nil }

func (s *saved) GobDecode(data []byte) error {
	s.data = append([]byte(nil), data...)
	_, err := s.state()
	return err
}

func (s saved) state() (state *clusterState, err error) {
	if len(s.data) > 0 {
		err = stored.Unmarshal(s.data, &state)
	}
	return state, err
}

// Snapshot returns the detector's state. It shares memory with the detector, so
// write it before the next window.
func (d *Detector) Snapshot() Snapshot {
	snap := Snapshot{Hardware: d.groups.hardware, Described: d.groups.heard}
	switch r := d.rule.(type) {
	case *paper:
		snap.Paper = r
	case *cluster:
		snap.Default.data = must(stored.Marshal(&r.clusterState))
	}
	return snap
}

// Restore returns a detector that carries on from a snapshot. If that was taken
// under the other method, only the hardware carries over.
func Restore(cfg Config, snap Snapshot) *Detector {
	s := storedDetector{Hardware: snap.Hardware, Described: snap.Described, Paper: snap.Paper, Default: must(snap.Default.state())}
	d := s.detector(cfg)
	if c, ok := d.rule.(*cluster); ok && snap.Ledger != nil {
		c.upgrade(&snap, cfg.MinSlowdown)
	}
	return d
}

// must is for the encoding of the detector's own types, and their decoding once that has been checked.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
