package detect

import (
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"laggard/topics"
)

const (
	// leastFailures is the fewest that can convict a node.
	leastFailures = 3
	// keptOutcomes is how many of a node's latest outcomes are looked at.
	keptOutcomes = 48
)

// outcome is the end of an attempt that was its node's own doing.
type outcome struct {
	Seq    uint64
	Failed bool
	// Chance is how often its stage fails on other nodes. It is set when the
	// task succeeds on one of them; until then the task may be at fault.
	Chance float64
}

// failure finds a failed outcome again when its task succeeds.
type failure struct {
	Host string
	Seq  uint64
}

// failureTally counts outcomes that follow a success on their node. That is a
// fair sample of healthy nodes, to which a black hole adds only its first failure.
type failureTally struct{ Failed, All float64 }

func (t *failureTally) add(failed bool) {
	if t.All >= 2*memory {
		t.Failed, t.All = t.Failed/2, t.All/2
	}
	t.All++
	if failed {
		t.Failed++
	}
}

// chance is the failure rate but for the suspect's own first failure, drawn
// toward usual while the tally is small.
func (t *failureTally) chance(usual float64) float64 {
	const weight = 10
	return (max(t.Failed-1, 0) + weight*usual) / (t.All + weight)
}

// recordOutcome notes a success or a failure, and holds earlier failures of a
// task that has now succeeded against their nodes.
func (l *ledger) recordOutcome(n *node, s *source, st *stage, e *topics.TaskEvent, failed bool) {
	if len(n.Outcomes) == 0 || !n.Outcomes[len(n.Outcomes)-1].Failed {
		st.Tally.add(failed)
		l.Tally.add(failed)
	}
	l.Seq++
	n.Outcomes = append(slices.Delete(n.Outcomes, 0, max(len(n.Outcomes)-keptOutcomes+1, 0)), outcome{Seq: l.Seq, Failed: failed})
	if !failed && len(s.Failures) == 0 {
		return
	}
	const firstGuess, leastChance = 0.02, 0.003 // a long clean spell proves no less
	chance := max(st.Tally.chance(l.Tally.chance(firstGuess)), leastChance)
	task := e.Job + "/" + e.Stage + "/" + e.Task
	switch {
	case e.Reason == topics.LostRace: // the task has succeeded elsewhere already
		n.Outcomes[len(n.Outcomes)-1].Chance = chance
		return
	case failed:
		s.Failures[task] = append(s.Failures[task], failure{n.Host, l.Seq})
		return
	}
	for _, f := range s.Failures[task] {
		culprit := l.Nodes[f.Host]
		if culprit == nil || culprit == n {
			continue
		}
		if i := slices.IndexFunc(culprit.Outcomes, func(o outcome) bool { return o.Seq == f.Seq }); i >= 0 {
			culprit.Outcomes[i].Chance, culprit.Dirty = chance, true
		}
	}
	delete(s.Failures, task)
}

// judgeFailures tests each run of a node's latest outcomes against the chance
// that its peers fail as often.
func judgeFailures(n *node, alpha float64) {
	var failures, all, chances, sinceLast float64
	convicted := false
	for _, o := range slices.Backward(n.Outcomes) {
		switch {
		case !o.Failed:
			all++
			if failures == 0 {
				sinceLast++
			}
		case o.Chance > 0:
			all, failures, chances = all+1, failures+1, chances+o.Chance
			convicted = convicted || (failures >= leastFailures && distuv.Binomial{N: all, P: chances / failures}.Survival(failures-1) < alpha)
		}
	}
	n.Failures = int(failures)
	if !n.Failing {
		n.Failing = convicted
		return
	}
	// A node that fails one attempt in five needs a longer clean run than one that fails all.
	if sinceLast >= recoveryAttempts && (failures == 0 || sinceLast >= recoveryAttempts*(all-sinceLast)/failures/2) && !n.Outcomes[len(n.Outcomes)-1].Failed {
		n.Failing, n.Failures, n.Outcomes = false, 0, nil
	}
}
