package detect

import (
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
	Seq    uint64 // the order in which clocks began
	Key    string // dropped when it ends
	Host   string
	Status status
	Recent bool // it is in its node's list

	Since   float64 // when its clock began
	ShareAt float64 // its node's share clock then
	Elapsed float64 // up to its end, or as far as its source can vouch
	Needs   float64 // the least time that the whole task takes here
	Crowd   float64 // mean number of attempts at work on its node
	StartUp float64 // to its first report; zero if there was none
	Bytes   int64

	Reports *reports // nil until it reports progress, and after its end

	Long    bool // it is slow by its stage's rough bound
	Vouched bool // its neighbours on its node are not
	Tallied bool // it has been counted in the cluster's experience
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
			a.StartUp = now - a.Since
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
	a.Needs, a.Crowd = max(a.Elapsed, resolution), 1
	if a.Status != done && a.Reports != nil {
		a.Needs = max(a.Needs, a.class.project(a.Reports))
	}
	if shared := a.node.Share - a.ShareAt; shared > 0 {
		a.Crowd = max((a.node.ShareTime-a.Since)/shared, 1)
	}
}

// sibling returns the latest other attempt of a's class that finished on its node.
func (a *attempt) sibling() *attempt {
	for _, other := range slices.Backward(a.node.recent) {
		if other != a && other.class == a.class && other.Status == done {
			return other
		}
	}
	return nil
}

// attemptKey is unique within a source, which may hold several jobs.
func attemptKey(e topics.TaskEvent) string { return e.Job + "/" + e.Attempt }

// entry returns m[key], which it first creates if there is none.
func entry[K comparable, V any](m map[K]*V, key K, create func() *V) *V {
	v := m[key]
	if v == nil {
		v = create()
		m[key] = v
	}
	return v
}
