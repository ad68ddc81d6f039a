package explain

import (
	"math"
	"slices"
	"sort"

	"github.com/cespare/xxhash/v2"

	"laggard/processors/detect"
	"laggard/topics"
)

// stamp is the coarsest step of a log's times, in seconds.
const stamp = 1

// fate is how an attempt ended.
type fate uint8

const (
	running fate = iota // or its log has stopped
	succeeded
	killed // as when it lost a race, or its job was stopped
	failed
	starved // it could not fetch its input
	evicted // by the scheduler, through no fault of its node
	overMemory
)

func fateOf(e *topics.TaskEvent) fate {
	switch {
	case e.Action == topics.Succeeded:
		return succeeded
	case e.Reason == topics.OverMemory:
		return overMemory
	case e.Reason == topics.BadInput:
		return starved
	case e.Reason == topics.Preempted, e.Reason == topics.ExecutorLost && e.Action == topics.Killed:
		return evicted
	case e.Action == topics.Failed || e.Reason == topics.OnLost:
		return failed
	}
	return killed
}

// attempt is small, since a stage may have a million. Times are in seconds.
type attempt struct {
	node       *node
	task       uint64  // a hash
	since, end float64 // its clock begins once its input is complete
	// These are zero if they are not known.
	input     float32 // bytes
	gc        float32 // a share of its time
	fetchWait float32
	usual     float32 // a sound peer's time
	// excused is the time beyond that which may be its executor's own.
	excused float32

	fate   fate
	waits  bool // its clock never began
	cold   bool // its executor had finished nothing
	beaten bool // another node did its task instead
}

func (a *attempt) took() float64 { return a.end - a.since }

// timed reports whether its time says how long its task takes, or at least takes.
func (a *attempt) timed() bool { return !a.waits && a.fate <= killed }

func (a *attempt) compare(t *detect.Timed) {
	a.usual, a.excused, a.beaten = float32(t.Usual), float32(t.Collecting+t.WarmUp), t.Beaten
	if a.fate == running {
		a.end = a.since + t.Seconds
	}
}

// stage holds a stage's attempts until it is explained.
type stage struct {
	activity
	name, source string
	attempts     attempts
	index        map[uint64]int32 // those of which more may be told, by a hash of the id
	reduce       bool
}

// begin reports whether the attempt is new.
func (s *stage) begin(e *topics.TaskEvent, n *node) bool {
	if s.find(e.Attempt) != nil {
		return false
	}
	at := seconds(e.Time)
	s.source, s.reduce = e.Source, e.Reduce
	s.start(at)
	s.index[xxhash.Sum64String(e.Attempt)] = s.attempts.add(attempt{node: n, task: xxhash.Sum64String(e.Task), since: at, end: at, waits: e.Waits})
	return true
}

// find takes a nil stage for one that has been explained.
func (s *stage) find(id string) *attempt {
	if s == nil {
		return nil
	}
	if i, ok := s.index[xxhash.Sum64String(id)]; ok {
		return s.attempts.at(i)
	}
	return nil
}

func (s *stage) unindex(id string) { delete(s.index, xxhash.Sum64String(id)) }

func (s *stage) finish(a *attempt, e *topics.TaskEvent) {
	if !e.Waits && !e.Start.IsZero() { // a driver's log tells the exact start only now
		a.since = seconds(e.Start)
	}
	a.fate, a.end, a.input = fateOf(e), seconds(e.Time), float32(e.InputBytes)
	a.fetchWait = float32(e.FetchWait.Seconds())
	s.stop(1, a.end)
	if whole := e.Time.Sub(e.Start); whole > 0 {
		a.gc = float32(min(e.GCTime.Seconds()/whole.Seconds(), 1))
	}
}

// span leaves out the time in which its attempts only waited for input, unless none was ever released.
func (s *stage) span() (from, to float64) {
	from, first := math.Inf(1), math.Inf(1)
	for a := range s.attempts.all() {
		if first, to = min(first, a.since), max(to, a.end, a.since); !a.waits {
			from = min(from, a.since)
		}
	}
	if math.IsInf(from, 1) {
		from = first
	}
	return from, to
}

// tasks is how many its attempts are of.
func (s *stage) tasks() int {
	all := make([]uint64, 0, s.attempts.count)
	for a := range s.attempts.all() {
		all = append(all, a.task)
	}
	slices.Sort(all)
	return len(slices.Compact(all))
}

// slots is the most attempts that ran at once. It looks at each one's middle, since one's end overlaps the next one's start.
func (s *stage) slots() (most int) {
	starts, ends := make([]float64, 0, s.attempts.count), make([]float64, 0, s.attempts.count)
	for a := range s.attempts.all() {
		if !a.waits {
			starts, ends = append(starts, a.since), append(ends, a.end)
		}
	}
	slices.Sort(starts)
	slices.Sort(ends)
	for a := range s.attempts.all() {
		middle := (a.since + a.end) / 2
		passed := func(times []float64) int {
			return sort.Search(len(times), func(n int) bool { return times[n] > middle })
		}
		most = max(most, passed(starts)-passed(ends))
	}
	return max(most, 1)
}
