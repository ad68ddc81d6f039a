package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"laggard/topics"
)

// symptom says what is wrong with a node.
func symptom(v topics.Verdict, slowdown float64) string {
	switch {
	case v.State == topics.Lost:
		return v.Host + " was lost to the scheduler, and has started no task since"
	case v.State == topics.Failing:
		return fmt.Sprintf("%s failed %d recent attempts at tasks that then succeeded on other nodes", v.Host, v.Failures)
	case v.Method == topics.Paper:
		return fmt.Sprintf("%s has a logical count of %.1f against a mean of %.1f", v.Host, v.Count, v.Expected)
	}
	peers := fmt.Sprintf("%d peers", v.Peers)
	if v.Peers == 1 {
		peers = "its 1 peer"
	}
	if v.Fallback {
		peers += " of any hardware, as too few are like it"
	}
	return fmt.Sprintf("%s runs tasks %.1fx slower than %s", v.Host, slowdown, peers)
}

// culprit names the process that takes much of a resource, if one does.
func culprit(cause topics.Cause, processes []topics.Process) string {
	var use func(topics.Process) float64
	var least float64
	var words func(float64) string
	switch cause {
	case topics.CauseCPU:
		use, least = func(p topics.Process) float64 { return p.CPU.Value }, 0.25
		words = func(v float64) string { return "uses " + percent(v) + " of the CPU" }
	case topics.CauseMemory:
		use, least = func(p topics.Process) float64 { return p.Memory.Value }, 0.25
		words = func(v float64) string { return "holds " + percent(v) + " of the memory" }
	case topics.CauseIO:
		use, least = func(p topics.Process) float64 { return p.IORate.Value }, 1<<20
		words = func(v float64) string { return "reads and writes " + byteRate(v) }
	default:
		return ""
	}
	if len(processes) == 0 {
		return ""
	}
	if cause == topics.CauseIO && !slices.ContainsFunc(processes, func(p topics.Process) bool { return p.IORate.Known }) {
		return "its shipper needs process_io and CAP_SYS_PTRACE to name the process"
	}
	top := slices.MaxFunc(processes, func(a, b topics.Process) int { return cmp.Compare(use(a), use(b)) })
	var place string
	switch top.Container {
	case "":
		place = ", outside YARN,"
	case topics.UnknownContainer:
	default:
		// Tasks are meant to use their node, so one is named only if it takes far more.
		place, least = ", in "+top.Container+",", 2.5*least
		if cause == topics.CauseIO {
			least *= 20
		}
	}
	if use(top) < least {
		return ""
	}
	return fmt.Sprintf("%s (pid %d)%s %s", top.Name, top.PID, place, words(use(top)))
}

func deviceName(sig signal, name string) string {
	if meanings[sig].cause != topics.CauseIO {
		return name
	}
	if name == "" {
		return "storage"
	}
	return "disk " + name
}

func joinClauses(clauses ...string) string {
	return strings.Join(slices.DeleteFunc(clauses, func(c string) bool { return c == "" }), "; ")
}

func percent(share float64) string {
	if share > 0.0005 && share < 0.05 {
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func whole(v float64) string { return fmt.Sprintf("%.0f", v) }

func byteRate(v float64) string { return fmt.Sprintf("%.1f MiB/s", v/(1<<20)) }
