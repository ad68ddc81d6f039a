package host

import (
	"cmp"
	"os"
	"time"

	"laggard/topics"
)

const (
	scanEvery = 5 * time.Second
	// scanPause is added up over the processes, so that scanning costs the same
	// small share of a core however many there are.
	scanPause = 15 * time.Millisecond
	// baselineWait is how soon a scan follows one that had nothing to compare with.
	baselineWait = 2 * time.Second
	// notableMemory is the share of memory from which an idle process counts.
	notableMemory = 0.001
)

// A process is what one scan saw of it.
type process struct {
	name                     string
	parent                   int
	born, ticks, reapedTicks float64
	ran                      int64 // by its CPU clock
	residentPages            float64
	ioBytes                  topics.Gauge
	owner                    *owner // looked up only for processes that use something
}

// A processTable compares one scan of /proc with the next.
type processTable struct {
	cfg          Config
	cpuClock     func(pid int) int64
	before, seen map[int]process
	newest       float64 // when the youngest of seen was born
	last, next   time.Time
	top          []topics.Process
	users        map[string]string
}

func newProcessTable(cfg Config) *processTable {
	return &processTable{cfg: cfg, cpuClock: cpuClockFor(cfg.ProcDir), before: map[int]process{}, seen: map[int]process{}, users: map[string]string{}}
}

// heaviest scans if a scan is due, and otherwise repeats the last one's answer.
func (t *processTable) heaviest(now time.Time, node topics.Hardware, pids func() []int) []topics.Process {
	if now.Before(t.next) {
		return t.top
	}
	newest, elapsed := t.newest, now.Sub(t.last)
	t.scan(pids(), node.MemoryBytes)
	pause := max(scanEvery, time.Duration(len(t.seen))*scanPause)
	if elapsed > 3*pause {
		t.top, t.last, t.next = nil, now, now.Add(baselineWait)
		return nil
	}

	var users []topics.Process
	for pid, p := range t.seen {
		was, ok := t.before[pid]
		if !ok || was.born != p.born {
			if p.born < newest {
				continue // it has moved in from another cgroup, with its past
			}
			was = process{ioBytes: topics.Known(0)}
		}
		use := p.useSince(was, elapsed, node)
		if was.name == p.name {
			p.owner = was.owner
		}
		if use.CPU.Value > 0 || use.IORate.Value > 0 || use.Memory.Value >= notableMemory {
			if p.owner == nil {
				p.owner = t.ownerOf(pid, p.name)
			}
			use.PID, use.User, use.Container = pid, p.owner.user, p.owner.container
			use.Name = cmp.Or(p.owner.daemon, use.Name)
			users = append(users, use)
		}
		t.seen[pid] = p
	}
	t.top, t.last, t.next = culprits(users), now, now.Add(pause)
	return t.top
}

func (p process) useSince(was process, elapsed time.Duration, node topics.Hardware) topics.Process {
	use := topics.Process{
		Name:   p.name,
		CPU:    share(topics.Known((p.ticks-was.ticks)/ticksPerSecond), topics.Known(elapsed.Seconds()*node.Cores)),
		Memory: share(topics.Known(p.residentPages*float64(os.Getpagesize())), topics.Known(float64(node.MemoryBytes))),
	}
	// Reaping a child adds its whole life's I/O to the parent's counters.
	if p.reapedTicks == was.reapedTicks && p.ioBytes.Value >= was.ioBytes.Value {
		use.IORate = scale(sum(p.ioBytes, scale(was.ioBytes, -1)), 1/elapsed.Seconds())
	}
	return use
}
