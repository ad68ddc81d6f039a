package detect

import (
	"bytes"
	"encoding/gob"
)

// Save returns all that the detector knows, for [Open].
func (d *Detector) Save() ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(d.Snapshot())
	return data.Bytes(), err
}

// Open returns a detector that carries on from what [Detector.Save] wrote.
func Open(cfg Config, data []byte) (*Detector, error) {
	var snap Snapshot
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&snap); err != nil {
		return nil, err
	}
	return Restore(cfg, snap), nil
}
