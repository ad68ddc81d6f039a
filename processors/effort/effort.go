// Package effort keeps, for diagnosis, what task events say of each node beyond
// its speed: which jobs ran there, and where their attempts' time went. It knows
// no Kafka and no clock.
package effort

import (
	"maps"
	"slices"
	"strings"
	"time"

	"laggard/processors/internal/digest"
	"laggard/topics"
)

const (
	keptJobs, keptAttempts = 5, 6
	// keptFor is how long, in seconds, an attempt or a quiet stage is remembered.
	keptFor    = 3600
	sweepEvery = 60
	// long is the factor by which an attempt must pass its peers' mean to say anything of a fault.
	long = 1.25
	// A node needs so many long attempts, and each so many peers.
	leastAttempts, leastPeers = 2, 3
)

// Ledger takes each event once. Its zero value is ready for use.
type Ledger struct {
	Nodes  map[string]*node  `cbor:"1,keyasint"`
	Stages map[uint64]*stage `cbor:"2,keyasint"`
	Swept  int64             `cbor:"3,keyasint"`
	// KeepNodes is for windows that leave out the verdicts on idle nodes.
	KeepNodes bool `cbor:"-"`
}

type node struct {
	Jobs     []string  `cbor:"1,keyasint"` // the latest first
	Attempts []attempt `cbor:"2,keyasint"` // the latest last
}

type attempt struct {
	ID     uint64        `cbor:"1,keyasint"`
	Stage  uint64        `cbor:"2,keyasint"`
	Ended  int64         `cbor:"3,keyasint"`
	Effort topics.Effort `cbor:"4,keyasint"`
}

type stage struct {
	Attempts float64       `cbor:"1,keyasint"`
	Sum      topics.Effort `cbor:"2,keyasint"`
	Ended    int64         `cbor:"3,keyasint"` // its last attempt
}

// Add takes an event.
func (l *Ledger) Add(e *topics.TaskEvent) {
	switch {
	case e.Action == topics.Started && e.Job != "":
		l.node(e.Host).ran(e.Job)
	// The time of one that waited for its input is not its node's doing.
	case e.Action == topics.Succeeded && e.CPUTime > 0 && !e.Waits && !e.Start.IsZero() && e.Time.After(e.Start):
		l.count(l.node(e.Host), attempt{digest.Of(e.Job, e.Attempt), digest.Of(e.Job, e.Stage), e.Time.Unix(), topics.Effort{
			Elapsed: e.Time.Sub(e.Start).Seconds(), CPU: e.CPUTime.Seconds(), GC: e.GCTime.Seconds(), FetchWait: e.FetchWait.Seconds(),
			InputBytes: float64(e.InputBytes), SpilledBytes: float64(e.SpilledBytes),
		}})
	}
}

func (l *Ledger) node(host string) *node {
	n := l.Nodes[host]
	if n == nil {
		if l.Nodes == nil {
			l.Nodes = map[string]*node{}
		}
		n = &node{}
		l.Nodes[strings.Clone(host)] = n
	}
	return n
}

func (n *node) ran(job string) {
	i := slices.Index(n.Jobs, job)
	if i < 0 {
		i = min(len(n.Jobs), keptJobs-1)
		n.Jobs = append(n.Jobs[:i], strings.Clone(job))
	}
	job = n.Jobs[i]
	copy(n.Jobs[1:], n.Jobs[:i])
	n.Jobs[0] = job
}

func (l *Ledger) count(n *node, a attempt) {
	if slices.ContainsFunc(n.Attempts, func(b attempt) bool { return b.ID == a.ID }) { // two logs may tell of one attempt
		return
	}
	n.Attempts = append(slices.Delete(n.Attempts, 0, max(len(n.Attempts)+1-keptAttempts, 0)), a)
	s := l.Stages[a.Stage]
	if s == nil {
		if l.Stages == nil {
			l.Stages = map[uint64]*stage{}
		}
		s = &stage{}
		l.Stages[a.Stage] = s
	}
	*s = stage{s.Attempts + 1, s.Sum.Plus(1, a.Effort), max(s.Ended, a.Ended)}
}

// Work returns that of each faulty node among a window's verdicts, in their order.
func (l *Ledger) Work(end time.Time, verdicts []topics.Verdict) (all []topics.Work) {
	l.forget(end.Unix(), verdicts)
	for i := range verdicts {
		if v := &verdicts[i]; v.State.Faulty() && l.Nodes[v.Host] != nil {
			n := l.Nodes[v.Host]
			n.forget(l.Swept)
			own, peers := l.compare(n)
			all = append(all, topics.Work{Host: v.Host, Jobs: slices.Clone(n.Jobs), Own: own, Peers: peers})
		}
	}
	return all
}

// compare returns the means of a node's long attempts and of their peers.
func (l *Ledger) compare(n *node) (own, peers topics.Effort) {
	var count float64
	for _, a := range n.Attempts {
		if like, ok := l.like(n, a); ok && a.Effort.Elapsed >= long*like.Elapsed {
			own, peers, count = own.Plus(1, a.Effort), peers.Plus(1, like), count+1
		}
	}
	if count < leastAttempts {
		return topics.Effort{}, topics.Effort{}
	}
	return topics.Effort{}.Plus(1/count, own), topics.Effort{}.Plus(1/count, peers)
}

// like returns the mean of the other attempts of a's stage, scaled up to its input if they read less.
func (l *Ledger) like(n *node, a attempt) (topics.Effort, bool) {
	s := l.Stages[a.Stage]
	if s == nil {
		return topics.Effort{}, false
	}
	count, sum := s.Attempts, s.Sum
	for _, b := range n.Attempts {
		if b.Stage == a.Stage {
			count, sum = count-1, sum.Plus(-1, b.Effort)
		}
	}
	if count < leastPeers {
		return topics.Effort{}, false
	}
	scale := 1 / count
	if sum.InputBytes > 0 {
		scale = max(scale, a.Effort.InputBytes/sum.InputBytes)
	}
	return topics.Effort{}.Plus(scale, sum), true
}

// forget drops what is old, and the nodes that are no longer judged.
func (l *Ledger) forget(now int64, verdicts []topics.Verdict) {
	if now-l.Swept < sweepEvery {
		return
	}
	l.Swept = now
	maps.DeleteFunc(l.Stages, func(_ uint64, s *stage) bool { return now-s.Ended > keptFor })
	if l.KeepNodes {
		return
	}
	maps.DeleteFunc(l.Nodes, func(host string, n *node) bool {
		n.forget(now)
		_, judged := slices.BinarySearchFunc(verdicts, host, func(v topics.Verdict, host string) int { return strings.Compare(v.Host, host) })
		return !judged
	})
}

func (n *node) forget(now int64) {
	n.Attempts = slices.DeleteFunc(n.Attempts, func(a attempt) bool { return now-a.Ended > keptFor })
}
