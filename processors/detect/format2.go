package detect

import (
	"bytes"
	"encoding/gob"

	"github.com/klauspost/compress/zstd"

	"laggard/topics"
)

// The default method's state in checkpoints of formats 1 and 2. gob goes by the
// names of fields, and a [Snapshot] exposes them, so these types are frozen.
// upgrade.go reads the fields that have comments.

type ledger struct {
	Seq                 uint64
	Nodes               map[string]*node
	Sources             map[string]*source
	Experience, Reduces experience
	Contention          contention
	Tally               failureTally
}

type node struct {
	Host                         string
	Heard                        float64   // when an event last named it
	Outcomes                     []outcome // its latest
	Test                         tTest     // the last
	Compared                     float64   // when an attempt of its own last was
	Recovered                    float64   // when it last had
	Lost, Failing, Slow, Healthy bool      // what was held of it
	Said                         topics.State

	Share, Sure, ShareTime           float64
	Working, Slots, Spells, Failures int
	Starting                         []float64
	Dirty                            bool
}

type tTest struct {
	Attempts                          int // the node's latest, which it went by
	Count, Slowdown, Score, Threshold float64
}

type outcome struct {
	Seq    uint64
	Failed bool
	Chance float64 // of such a failure on other nodes; zero if it did not count
}

type source struct {
	Heard        float64 // the time of its last event
	Stages       map[stageKey]*stage
	Failures     map[string][]failure
	Wins         []win
	MapSeconds   float64
	Spoke, Ended bool
}

type stageKey struct {
	Job, Name string
	Waited    bool // its attempts' clocks began when their input was complete
}

type stage struct {
	Reduce, Waited bool
	Heard          float64
	Classes        []*class
	Tally          failureTally
}

type class struct {
	Group    string
	Attempts []*attempt
	Running  int
	Bounds   bounds
	Pace     [8]struct{ Sum, N float64 }
}

type attempt struct {
	Seq     uint64 // the order in which clocks began
	Key     string // job/attempt, while it runs
	Host    string
	Status  status
	Waited  float64 // for input
	Since   float64 // when its clock began
	Elapsed float64 // from then to its end
	StartUp float64 // and to its first report
	Bytes   int64   // of input

	Reduce, Recent, Long, Vouched, Tallied      bool
	ShareAt, SureAt, Needs, Outrun, Crowd, Sure float64
	Reports                                     *reports
	Cmp                                         comparison
}

type status uint8

const (
	running status = 0
	done    status = 1
)

type (
	reports struct {
		Last, Gap float64
		Step      int
		Elapsed   [8]float32
	}
	comparison struct {
		Peers                       int
		Behind, Spread, Score, Work float32
		Start                       start
	}
	start  uint8
	bounds struct {
		Time, Shared, Scatter, Pairs float64
		ByNode                       bool
	}
	experience struct {
		Attempts, Variance float64
		Beyond, AndLate    [16]float64
	}
	contention   struct{ XX, XY float64 }
	failureTally struct{ Failed, All float64 }
	failure      struct {
		Host string
		Seq  uint64
	}
	win struct {
		Task               uint64
		Host               string
		At, Seconds, Crowd float64
	}
)

// packed is a part of a snapshot that is compressed by itself.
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
