package detect

import (
	"cmp"
	"math"
	"slices"

	"laggard/topics"
)

// status is how much is known of an attempt's time.
type status uint8

const (
	running status = iota
	done           // it succeeded, so its time is exact
	cut            // it ended otherwise, so it needed at least its time
)

// longestQuiet is well over the minute for which Hadoop 3 may log nothing of a working attempt.
const longestQuiet = 90

// steps is the number of parts that progress is divided into.
const steps = 8

// attempt is one run of a task on a node. Times are in seconds.
type attempt struct {
	Seq  uint64 // the order in which clocks began
	Key  string // dropped when it ends
	Host string

	Status  status
	Reduce  bool
	Recent  bool // it is in its node's list
	Long    bool // it is slow by its stage's rough bound
	Vouched bool // its neighbours on its node are not
	Tallied bool // it has been counted in the cluster's experience

	Waited          float64 // for input, before its clock began
	Since           float64 // when its clock began
	ShareAt, SureAt float64 // its node's share clocks then
	Elapsed         float64 // up to its end, or as far as its source can vouch
	Needs           float64 // the least time that the whole task takes here
	StartUp         float64 // to its first report; zero if there was none
	Outrun          float64 // log of its time over that of the attempt that beat it
	Bytes           int64

	// Crowd is the mean number of attempts on its node. Sure leaves out those that
	// wait for input, and may be idle. The doubt goes to the attempt under test.
	Crowd, Sure float64

	Reports *reports // nil until it reports progress, and after its end
	Cmp     comparison

	node  *node
	class *class
}

// reports is what a running attempt has said of its progress.
type reports struct {
	Last    float64        // elapsed time at the last one
	Gap     float64        // the longest time between two
	Step    int            // the part it was last in
	Elapsed [steps]float32 // when it was last seen in each part
}

func (a *attempt) report(now, progress float64) {
	if a.Reports == nil {
		a.Reports = &reports{}
		if !a.class.stage.Waited {
			a.StartUp = coarse(now - a.Since)
		}
	}
	r, elapsed := a.Reports, now-a.Since
	r.Gap, r.Last = max(r.Gap, elapsed-r.Last), elapsed
	r.Step = min(max(int(progress*steps), 0), steps-1)
	r.Elapsed[r.Step] = float32(elapsed)
}

// silent reports whether an attempt that used to report has stopped. Its node
// may be down, or its source cut off: neither is slowness.
func (a *attempt) silent(now float64) bool {
	const leastSilence = 20
	r := a.Reports
	return r != nil && a.quiet(now) > max(3*r.Gap, leastSilence)
}

// quiet is the time since its last report.
func (a *attempt) quiet(now float64) float64 { return now - a.Since - a.Reports.Last }

// measure times an attempt up to heard, the last time that its source spoke.
func (a *attempt) measure(heard float64) {
	a.Elapsed = heard - a.Since
	if a.Status != done && a.silent(heard) {
		a.Elapsed = a.Reports.Last
	}
	a.Needs, a.Crowd, a.Sure = max(a.Elapsed, resolution), 1, 1
	if a.Status != done && a.Reports != nil {
		a.Needs = max(a.Needs, a.class.project(a.Reports))
	}
	if shared := a.node.Share - a.ShareAt; shared > 0 {
		a.Crowd = max((a.node.ShareTime-a.Since)/shared, 1)
	}
	if shared := a.node.Sure - a.SureAt; shared > 0 {
		a.Sure = min(max((a.node.ShareTime-a.Since)/shared, 1), a.Crowd)
	}
	a.Elapsed, a.Needs, a.Crowd, a.Sure = coarse(a.Elapsed), coarse(a.Needs), coarse(a.Crowd), coarse(a.Sure)
}

// coarse rounds a figure to about four digits. The rest is noise, and would be half of a checkpoint.
func coarse(x float64) float64 {
	const dropped = 1 << 40
	return math.Float64frombits((math.Float64bits(x) + dropped/2) &^ (dropped - 1))
}

// live reports whether a's source has spoken since the last weighing.
func (a *attempt) live() bool { return a.class != nil && a.class.source.Spoke }

// due reports whether a needs comparing: while it runs long, and once at its end.
func (a *attempt) due() bool {
	if a.Status == running {
		return a.Long || a.Cmp.Peers > 0
	}
	return a.Cmp.Peers == 0 && !a.Tallied
}

func bySeq(a, b *attempt) int { return cmp.Compare(a.Seq, b.Seq) }

// sibling returns the latest other attempt of a's class that had finished on its node by a time.
func (a *attempt) sibling(by float64) *attempt {
	for _, other := range slices.Backward(a.node.recent) {
		if other != a && other.class == a.class && other.Status == done && other.Since+other.Elapsed <= by {
			return other
		}
	}
	return nil
}

// attemptKey is unique within a source, which may hold several jobs.
func attemptKey(room []byte, e *topics.TaskEvent) []byte {
	return append(append(append(room[:0], e.Job...), '/'), e.Attempt...)
}

// entry returns m[key], which it first creates if there is none.
func entry[K comparable, V any](m map[K]*V, key K, create func() *V) *V {
	v := m[key]
	if v == nil {
		v = create()
		m[key] = v
	}
	return v
}
