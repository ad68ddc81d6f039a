package host

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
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
)

// A process is what one scan saw of it.
type process struct {
	name                     string
	parent                   int
	born, ticks, reapedTicks float64
	residentPages            float64
	ioBytes                  topics.Gauge
	owner                    *owner // looked up only for processes that use something
}

// A processTable compares one scan of /proc with the next.
type processTable struct {
	cfg        Config
	seen       map[int]process
	newest     float64 // when the youngest of seen was born
	last, next time.Time
	top        []topics.Process
	users      map[string]string
}

func newProcessTable(cfg Config) *processTable {
	return &processTable{cfg: cfg, users: map[string]string{}}
}

// heaviest scans if a scan is due, and otherwise repeats the last one's answer.
func (t *processTable) heaviest(now time.Time, node topics.Hardware, pids func() []int) []topics.Process {
	if now.Before(t.next) {
		return t.top
	}
	before, newest, elapsed := t.seen, t.newest, now.Sub(t.last)
	t.scan(pids())
	pause := max(scanEvery, time.Duration(len(t.seen))*scanPause)
	if elapsed > 3*pause {
		t.top, t.last, t.next = nil, now, now.Add(baselineWait)
		return nil
	}

	var users []topics.Process
	for pid, p := range t.seen {
		was, ok := before[pid]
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
		if use.CPU.Value > 0 || use.IORate.Value > 0 || use.Memory.Value >= 0.001 {
			if p.owner == nil {
				p.owner = t.ownerOf(pid)
			}
			use.PID, use.User, use.Container = pid, p.owner.user, p.owner.container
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

func (t *processTable) scan(pids []int) {
	t.seen = make(map[int]process, len(pids))
	for _, pid := range pids {
		p, ok := parseStat(readShort(t.file(pid, "stat")))
		if !ok {
			continue // it has just exited
		}
		if t.cfg.ProcessIO {
			io := readShort(t.file(pid, "io"))
			p.ioBytes = sum(field(io, "read_bytes"), field(io, "write_bytes"))
		}
		t.seen[pid], t.newest = p, max(t.newest, p.born)
	}
}

func (t *processTable) file(pid int, name string) string {
	return t.cfg.ProcDir + "/" + strconv.Itoa(pid) + "/" + name
}

// parseStat reads /proc/PID/stat, whose name may hold spaces and brackets.
// procfs does the same through fmt.Fscan, which would double a scan's cost.
func parseStat(stat string) (process, bool) {
	open, end := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	if open < 0 || end < open {
		return process{}, false
	}
	var fields [25]string // numbered as in proc_pid_stat(5)
	n := 3
	for f := range strings.FieldsSeq(stat[end+1:]) {
		fields[n] = f
		if n++; n == len(fields) {
			break
		}
	}
	at := func(i int) float64 { return number(fields[i]).Value }
	return process{
		name:   strings.ToValidUTF8(strings.Clone(stat[open+1:end]), "?"),
		parent: int(at(4)), ticks: at(14) + at(15), reapedTicks: at(16) + at(17), born: at(22), residentPages: at(24),
	}, n == len(fields)
}

// pids lists the processes of the machine, or of the cgroup and those below it.
func (s *Sampler) pids() []int {
	var names []string
	if s.cgroup == nil {
		if dir, err := os.Open(s.cfg.ProcDir); err == nil {
			names, _ = dir.Readdirnames(0)
			_ = dir.Close()
		}
	} else {
		dir := s.cgroup.memory
		if dir.root == "" {
			dir = s.cgroup.cpuacct
		}
		_ = filepath.WalkDir(dir.file("")+"/", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "cgroup.procs" {
				names = append(names, strings.Fields(readAll(path))...)
			}
			return nil
		})
	}
	pids := make([]int, 0, len(names))
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
