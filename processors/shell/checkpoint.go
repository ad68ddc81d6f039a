package shell

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"time"

	"github.com/klauspost/compress/zstd"
)

// checkpointFormat is the first byte of a checkpoint. The states' types read every
// earlier format, but an earlier release would read only a part of this one.
const checkpointFormat = 2

// checkpoint is a machine's state, and where in the input it stands.
type checkpoint[State any] struct {
	Place place
	State State
}

// place is how much of the input a machine has seen.
type place struct {
	Next   int64     // the first offset that it has not
	Newest time.Time // the latest stamp on a message that it has
}

// pass moves past a message, and reports whether it is new. An old offset with
// a new stamp is: the topic was made anew, and numbers its messages from zero.
func (p *place) pass(offset int64, stamp time.Time) bool {
	newer := stamp.After(p.Newest)
	if offset < p.Next && !newer {
		return false
	}
	if p.Next = offset + 1; newer {
		p.Newest = stamp
	}
	return true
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
	if len(data) == 0 || data[0] < 1 || data[0] > checkpointFormat {
		return fmt.Errorf("it is not of a format from 1 to %d: run the release that wrote it, or a later one", checkpointFormat)
	}
	r, err := zstd.NewReader(bytes.NewReader(data[1:]), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer r.Close()
	return gob.NewDecoder(r).Decode(c)
}

// schedule spaces checkpoints by what they cost: a small cluster's come often, and
// a big one's take no more than a fiftieth of the processor's time.
type schedule struct {
	last   time.Time
	cost   time.Duration
	wanted bool
}

func (s *schedule) saved(now time.Time, cost time.Duration) { *s = schedule{last: now, cost: cost} }

func (s *schedule) due(now time.Time, urgent bool) bool {
	const usual, longest = 10 * time.Second, 3 * time.Minute
	s.wanted = s.wanted || urgent
	since := now.Sub(s.last)
	return since >= min(50*s.cost, longest) && (s.wanted || since >= usual)
}
