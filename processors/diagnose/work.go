package diagnose

import "laggard/topics"

const (
	// leadingPart is the share of its attempts' extra time that one use must explain.
	leadingPart = 0.5
	// A node's attempts spill if they write spillExcess times their peers' bytes, and spillFloor more.
	spillExcess, spillFloor = 4, 16 << 20
)

// examineWork stands in for samples that did not come, with where the node's attempts spent their extra time.
func examineWork(v *topics.Verdict, w *topics.Work, doubt topics.Fact) examination {
	exam := examination{doubt: only(doubt), blind: true}
	own, peers := w.Own, w.Peers
	extra := own.Plus(-1, peers)
	if v.State != topics.Slow || v.Method == topics.Paper || extra.Elapsed <= 0 {
		return exam
	}
	explains := func(seconds float64) bool { return seconds >= leadingPart*extra.Elapsed }
	cause := topics.CauseUnknown
	tell := func(c topics.Cause, fact topics.Fact, own, peers float64) {
		cause, exam.fromTasks = c, true
		exam.doubt = []topics.Finding{{Fact: fact, Value: max(own, 0), Reference: max(peers, 0)}, {Fact: doubt}}
	}
	// Collecting and spilling take CPU time too, so they come first.
	switch {
	case explains(extra.GC):
		tell(topics.CauseMemory, topics.FactTaskGC, own.GC, peers.GC)
	case explains(extra.FetchWait):
		tell(topics.CauseNetwork, topics.FactTaskShuffle, own.FetchWait, peers.FetchWait)
	case own.SpilledBytes >= spillExcess*peers.SpilledBytes+spillFloor:
		tell(topics.CauseMemory, topics.FactTaskSpill, own.SpilledBytes, peers.SpilledBytes)
	case explains(extra.CPU):
		tell(topics.CauseCPU, topics.FactTaskCPU, own.CPU, peers.CPU)
	case explains(unaccounted(own) - unaccounted(peers)):
		// A task's metrics cannot tell a wait for a core from one for a disk.
		tell(topics.CauseUnknown, topics.FactTaskWait, unaccounted(own), unaccounted(peers))
	}
	if cause != topics.CauseUnknown {
		exam.suspects = []suspect{{cause: cause, findings: exam.doubt}}
	}
	return exam
}

// unaccounted is the time that no metric covers.
func unaccounted(e topics.Effort) float64 { return max(e.Elapsed-e.CPU-e.GC-e.FetchWait, 0) }

// reconsiderByTasks is for an incident that has had no samples. They overrule it when they come.
func (o *open) reconsiderByTasks(exam examination) bool {
	cause := topics.CauseUnknown
	if len(exam.suspects) > 0 {
		cause = exam.suspects[0].cause
	}
	if o.Leading++; o.FromTasks && cause == o.Told.Cause {
		o.Leading = 0
	}
	if o.FromTasks && o.Leading <= settleWindows {
		return false
	}
	o.Leading = 0
	o.explain(exam)
	return true
}
