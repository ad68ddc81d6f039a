package explain

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Kind is what a [Finding] is of.
type Kind string

// The kinds. The last three say what took the time, and not why.
const (
	FaultyNode  Kind = "node"
	HeavyInput  Kind = "skew"
	Garbage     Kind = "gc"
	WarmUp      Kind = "warm_up"
	MemoryKill  Kind = "memory_kill"
	FailedFetch Kind = "failed_fetch"
	Retries     Kind = "retries"
	LongTasks   Kind = "long_tasks"
)

// Stage is what was found in one stage.
type Stage struct {
	Name    string    `json:"name"`
	Start   time.Time `json:"start"`
	Seconds float64   `json:"seconds"` // in which any of its attempts ran
	Tasks   int       `json:"tasks"`
	// Compared is set if any of its attempts had peers on other nodes.
	Compared bool      `json:"compared"`
	Findings []Finding `json:"findings,omitempty"` // the longest delay first
}

// Finding is one thing that made a stage take longer.
type Finding struct {
	Kind     Kind `json:"kind"`
	Attempts int  `json:"attempts"`
	// Extra is the task time that it accounts for, and Delay an estimate of what that added to the stage.
	Extra float64 `json:"extra_seconds"`
	Delay float64 `json:"delay_seconds"`
	// Hosts are the faulty nodes, worst first.
	Hosts   []string `json:"hosts,omitempty"`
	Summary string   `json:"summary"`
}

// leastDelay is the share of a stage's time that a finding must have added.
const leastDelay = 0.1

// explain weighs each kind of finding, and keeps those that delayed the stage. Its input may have come from the faulty hosts.
func (s *stage) explain(faulty []string) Stage {
	from, to := s.span()
	out := Stage{Name: s.name, Start: instant(from), Seconds: rounded(max(to-from-s.idle, 0))}
	if !s.reduce {
		faulty = nil
	}
	n := s.norm()
	tallies := map[Kind]*tally{}
	for a := range s.attempts.all() {
		out.Compared = out.Compared || a.usual > 0
		n.divide(a, func(kind Kind, extra, reference float64) {
			if tallies[kind] == nil {
				tallies[kind] = &tally{kind: kind, saved: map[*attempt]float64{}, byHost: map[string]float64{}}
			}
			tallies[kind].add(a, extra, reference)
		})
	}
	out.Tasks = s.tasks()
	slots := s.slots()
	for kind, t := range tallies {
		delay := s.delay(t, out.Tasks, slots)
		if delay < max(leastDelay*out.Seconds, stamp) && kind != FaultyNode && kind != MemoryKill {
			continue
		}
		f := Finding{Kind: kind, Attempts: len(t.saved), Extra: rounded(t.extra), Delay: rounded(delay)}
		if kind == FaultyNode {
			f.Hosts = worstFirst(t.byHost)
		}
		f.Summary = t.words(&f, &n, faulty)
		out.Findings = append(out.Findings, f)
	}
	slices.SortFunc(out.Findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(b.Delay, a.Delay), cmp.Compare(a.Kind, b.Kind)) })
	return out
}

func worstFirst(lost map[string]float64) []string {
	return slices.SortedFunc(maps.Keys(lost), func(a, b string) int { return cmp.Or(cmp.Compare(lost[b], lost[a]), cmp.Compare(a, b)) })
}
