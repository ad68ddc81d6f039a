package explain

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"laggard/topics"
)

// Answer says what slowed a job.
type Answer string

// The answers.
const (
	Node        Answer = "node"
	Skew        Answer = "skew"
	Application Answer = "application"
	Unexplained Answer = "unexplained" // some attempts failed or ran long, and nothing says why
	Nothing     Answer = "nothing"
)

// Causes lists the answers that name something.
func Causes() []Answer { return []Answer{Node, Skew, Application, Unexplained} }

var answers = map[Kind]Answer{
	FaultyNode: Node, HeavyInput: Skew, Garbage: Application, WarmUp: Application, MemoryKill: Application,
	FailedFetch: Unexplained, Retries: Unexplained, LongTasks: Unexplained,
}

const (
	// LeastShare is the share of a job's busy time by which a cause must have delayed it.
	LeastShare = 0.05
	// mentionShare is the one from which a cause's worst stage is told.
	mentionShare = 0.01
	// keptStages is how many of its longest stages are told.
	keptStages = 3
)

// Job is the answer for one job.
type Job struct {
	topics.Application
	// Start is that of its first attempt. Seconds runs from then to the end of its last, and no task ran for Idle of them.
	Start   time.Time `json:"start"`
	Seconds float64   `json:"seconds"`
	Idle    float64   `json:"idle_seconds"`

	Answer Answer  `json:"answer"`           // that of the first of Causes, or nothing
	Causes []Cause `json:"causes,omitempty"` // the longest delay first
	// Nodes are those whose incidents count it in their cost, worst first.
	Nodes []NodeCost `json:"nodes,omitempty"`
	// Stages are its longest, the worst for each cause and the worst for memory kills, in the order they began.
	Stages     []Stage `json:"stages"`
	StageCount int     `json:"stage_count"`
}

// Cause is one thing that slowed a job, with an estimate of the time that it added.
type Cause struct {
	Answer Answer  `json:"answer"`
	Delay  float64 `json:"delay_seconds"`
}

// NodeCost is a job's part in the cost of a node's incidents.
type NodeCost struct {
	Host string  `json:"host"`
	Lost float64 `json:"lost_seconds"`
	// Waited is for how long its stages waited for this node alone.
	Waited float64 `json:"waited_seconds"`
}

type job struct {
	activity
	about  topics.Application
	stages map[string]*stage // those not yet explained
	billed map[string]NodeCost
	reuses bool // its executors run one attempt after another

	// These sum up the stages that have been explained.
	taskSeconds float64
	stageCount  int
	longest     []*Stage
	totals      map[Answer]total
	memoryKills total
}

// total sums findings over a job's stages.
type total struct {
	delay float64
	worst *Stage
	most  float64 // the delay in that one
}

func (t total) plus(s *Stage, f *Finding) total {
	if t.delay += f.Delay; t.worst == nil || f.Delay > t.most {
		t.worst, t.most = s, f.Delay
	}
	return t
}

func newJob(a topics.Application) *job {
	// An event's strings may share their memory with a whole batch.
	a = topics.Application{ID: strings.Clone(a.ID), Name: strings.Clone(a.Name), User: strings.Clone(a.User), Queue: strings.Clone(a.Queue)}
	return &job{about: a, stages: map[string]*stage{}, billed: map[string]NodeCost{}, totals: map[Answer]total{}}
}

// abandon gives up on the attempts that a source has left running.
func (j *job) abandon(source string) {
	for _, s := range j.stages {
		if s.source == source {
			j.stop(s.running, s.heard)
			s.running = 0
		}
	}
}

func (j *job) bill(host string, harm topics.JobHarm) {
	was := j.billed[host]
	j.billed[host] = NodeCost{host, was.Lost + harm.Lost.Seconds(), was.Waited + harm.Delay.Seconds()}
}

// conclude explains a stage, and keeps it only if it may be told.
func (j *job) conclude(s *stage) {
	delete(j.stages, s.name)
	for a := range s.attempts.all() {
		j.taskSeconds += max(a.took(), 0)
	}
	var faulty []string
	for _, n := range j.nodes() {
		faulty = append(faulty, n.Host)
	}
	found := new(s.explain(faulty))
	from, to := s.span()
	j.stageCount, j.from, j.heard = j.stageCount+1, min(j.from, from), max(j.heard, to)
	j.longest = append(j.longest, found)
	slices.SortStableFunc(j.longest, func(a, b *Stage) int { return cmp.Compare(b.Seconds, a.Seconds) })
	j.longest = slices.Delete(j.longest, min(len(j.longest), keptStages), len(j.longest))
	for i := range found.Findings {
		f := &found.Findings[i]
		if j.totals[answers[f.Kind]] = j.totals[answers[f.Kind]].plus(found, f); f.Kind == MemoryKill {
			j.memoryKills = j.memoryKills.plus(found, f)
		}
	}
}

// causes returns those that delayed it by enough.
func (j *job) causes() (all []Cause) {
	for _, answer := range Causes() {
		delay := j.totals[answer].delay
		if answer == Node {
			delay = j.nodeDelay()
		}
		if delay > 0 && delay >= LeastShare*j.busy() {
			all = append(all, Cause{answer, rounded(min(delay, j.busy()))}) // stages may run side by side
		}
	}
	slices.SortStableFunc(all, func(a, b Cause) int { return cmp.Compare(b.Delay, a.Delay) })
	return all
}

// nodeDelay also goes by the bills, since a verdict may come long after a stage was explained.
func (j *job) nodeDelay() float64 {
	var lost, waited float64
	for _, n := range j.nodes() {
		lost, waited = lost+n.Lost, waited+n.Waited
	}
	if lost == 0 {
		return 0
	}
	if found, ok := j.totals[Node]; ok {
		return max(found.delay, waited)
	}
	return max(waited, j.busy()*lost/max(j.taskSeconds, lost))
}

func (j *job) nodes() []NodeCost {
	nodes := slices.DeleteFunc(slices.Collect(maps.Values(j.billed)), func(n NodeCost) bool { return n.Lost < stamp })
	slices.SortFunc(nodes, func(a, b NodeCost) int { return cmp.Or(cmp.Compare(b.Lost, a.Lost), cmp.Compare(a.Host, b.Host)) })
	return nodes
}

func (j *job) answer() Job {
	out := Job{
		Application: j.about, Start: instant(j.from), Seconds: rounded(j.heard - j.from), Idle: rounded(j.idle),
		Answer: Nothing, Causes: j.causes(), StageCount: j.stageCount,
	}
	for _, n := range j.nodes() {
		out.Nodes = append(out.Nodes, NodeCost{n.Host, rounded(n.Lost), rounded(n.Waited)})
	}
	told := []*Stage{j.memoryKills.worst}
	if len(out.Causes) > 0 {
		out.Answer = out.Causes[0].Answer
	}
	for _, answer := range Causes() {
		if t := j.totals[answer]; t.delay >= mentionShare*j.busy() {
			told = append(told, t.worst)
		}
	}
	for _, s := range j.longest {
		if s.Seconds >= LeastShare*j.longest[0].Seconds {
			told = append(told, s)
		}
	}
	for i, s := range told {
		if s != nil && slices.Index(told, s) == i {
			out.Stages = append(out.Stages, *s)
		}
	}
	slices.SortStableFunc(out.Stages, func(a, b Stage) int { return a.Start.Compare(b.Start) })
	return out
}
