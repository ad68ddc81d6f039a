package diagnose

import (
	"fmt"

	"laggard/topics"
)

const (
	// leadingPart is the share of its attempts' extra time that one use must explain.
	leadingPart = 0.5
	// A node's attempts spill if they write spillExcess times their peers' bytes, and spillFloor more.
	spillExcess, spillFloor = 4, 16 << 20
)

// examineWork stands in for samples that did not come, with where the node's attempts spent their extra time.
func examineWork(v *topics.Verdict, w *topics.Work, doubt string) examination {
	exam := examination{doubt: doubt, blind: true}
	own, peers := w.Own, w.Peers
	extra := own.Plus(-1, peers)
	if v.State != topics.Slow || v.Method == topics.Paper || extra.Elapsed <= 0 {
		return exam
	}
	explains := func(seconds float64) bool { return seconds >= leadingPart*extra.Elapsed }
	var f finding
	tell := func(cause topics.Cause, phrase string, own, peers float64) {
		f = finding{cause: cause, words: fmt.Sprintf("its tasks "+phrase+" (peers %s)", seconds(own), seconds(peers))}
	}
	// Collecting and spilling take CPU time too, so they come first.
	switch {
	case explains(extra.GC):
		tell(topics.CauseMemory, "spend %s each on garbage collection", own.GC, peers.GC)
	case explains(extra.FetchWait):
		tell(topics.CauseNetwork, "wait %s each for shuffle data", own.FetchWait, peers.FetchWait)
	case own.SpilledBytes >= spillExcess*peers.SpilledBytes+spillFloor:
		f = finding{cause: topics.CauseMemory, words: fmt.Sprintf("its tasks spill %.0f MiB each (peers %.0f MiB)", own.SpilledBytes/(1<<20), max(peers.SpilledBytes, 0)/(1<<20))}
	case explains(extra.CPU):
		tell(topics.CauseCPU, "take %s of CPU time each", own.CPU, peers.CPU)
	case explains(unaccounted(own) - unaccounted(peers)):
		// A task's metrics cannot tell a wait for a core from one for a disk.
		tell(topics.CauseUnknown, "spend %s each waiting, as for a core or for I/O", unaccounted(own), unaccounted(peers))
	default:
		return exam
	}
	exam.fromTasks, exam.doubt = true, joinClauses(f.words, doubt)
	if f.cause != topics.CauseUnknown {
		f.words = exam.doubt
		exam.findings = []finding{f}
	}
	return exam
}

// unaccounted is the time that no metric covers.
func unaccounted(e topics.Effort) float64 { return max(e.Elapsed-e.CPU-e.GC-e.FetchWait, 0) }

func seconds(s float64) string { return fmt.Sprintf("%.1f s", max(s, 0)) }

// reconsiderByTasks is for an incident that has had no samples. They overrule it when they come.
func (o *open) reconsiderByTasks(exam examination) bool {
	cause := topics.CauseUnknown
	if len(exam.findings) > 0 {
		cause = exam.findings[0].cause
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
