package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"laggard/topics"
)

// symptom says what is wrong with a node.
func symptom(v topics.Verdict) string {
	var what string
	switch {
	case v.State == topics.Lost:
		what = "was lost to the scheduler, and has started no task since"
	case v.State == topics.Failing:
		what = "has " + counted(v.Failures, "recent failure") + " of attempts that ran on it or fetched from it"
	case v.Method == topics.Paper:
		what = fmt.Sprintf("has a logical count of %.1f against a mean of %.1f", v.Count, v.Expected)
	case v.Slowdown > 1:
		what = fmt.Sprintf("runs tasks %.1fx slower than %s", v.Slowdown, peersOf(v))
	default:
		what = "runs tasks slower than " + peersOf(v)
	}
	if v.Relapses > 0 {
		what += ", on and off (" + counted(v.Relapses, "relapse") + ")"
	}
	return v.Host + " " + what
}

func peersOf(v topics.Verdict) string {
	peers := fmt.Sprintf("%d peers", v.Peers)
	switch v.Peers {
	case 0:
		peers = "its peers"
	case 1:
		peers = "its 1 peer"
	}
	if v.Fallback {
		peers += " of any hardware, as too few are like it"
	}
	return peers
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// describe puts a signal in words, beside the reference that it stands apart from.
func describe(sig signal, node *profile, whose string, reference float64) string {
	m, device := meanings[sig], ""
	if sig < deviceSignals {
		device = deviceName(sig, node.devices[sig])
	}
	return fmt.Sprintf(m.phrase+" (%[3]s %[4]s)", m.format(node.values[sig].Value), device, whose, m.format(reference))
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
