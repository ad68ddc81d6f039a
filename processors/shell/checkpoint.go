package shell

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"time"

	"github.com/klauspost/compress/zstd"
)

// checkpointFormat is the first byte of a checkpoint.
const checkpointFormat = 1

// checkpoint is a machine's state, and where in the input it stands.
type checkpoint[State any] struct {
	Next  int64
	State State
}

func (c checkpoint[State]) encode() ([]byte, error) {
	out := bytes.NewBuffer([]byte{checkpointFormat})
	w, err := zstd.NewWriter(out, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	err = errors.Join(gob.NewEncoder(w).Encode(c), w.Close())
	return out.Bytes(), err
}

func (c *checkpoint[State]) decode(data []byte) error {
	if len(data) == 0 || data[0] != checkpointFormat {
		return fmt.Errorf("it is not of format %d: run the release that wrote it, or a later one", checkpointFormat)
	}
	r, err := zstd.NewReader(bytes.NewReader(data[1:]), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer r.Close()
	return gob.NewDecoder(r).Decode(c)
}

// pace spaces checkpoints by what they cost: a small cluster's come often, and
// a big one's take no more than a fiftieth of the processor's time.
type pace struct {
	last   time.Time
	cost   time.Duration
	wanted bool
}

func (p *pace) saved(now time.Time, cost time.Duration) { *p = pace{last: now, cost: cost} }

func (p *pace) due(now time.Time, urgent bool) bool {
	const usual, longest = 10 * time.Second, 3 * time.Minute
	p.wanted = p.wanted || urgent
	since := now.Sub(p.last)
	return since >= min(50*p.cost, longest) && (p.wanted || since >= usual)
}
