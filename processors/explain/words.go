package explain

import (
	"fmt"
	"strings"
	"time"

	"laggard/topics"
)

// words says what a tally's attempts did.
func (t *tally) words(f *Finding, n *norm, faulty []string) string {
	timed := float64(f.Attempts - t.failures)
	tasks, attempts := Count(f.Attempts, "task"), Count(f.Attempts, "attempt")
	wasting := ", wasting " + topics.TaskTime(Duration(t.extra))
	switch t.kind {
	case FaultyNode:
		return t.nodeWords(f)
	case HeavyInput:
		return fmt.Sprintf("%s read %s, and took up to %s against %s", tasks, inputWords(t.input/timed, n.input), Brief(t.longest), Brief(n.took))
	case Garbage:
		return fmt.Sprintf("%s spent %.0f%% of the time collecting garbage", tasks, 100*t.extra/t.took)
	case WarmUp:
		return fmt.Sprintf("%s on new executors took %s, against %s once warm", tasks, Brief(t.took/timed), Brief(t.reference/timed))
	case MemoryKill:
		return attempts + " ended at the application's memory limit" + wasting
	case FailedFetch:
		return attempts + " failed to fetch shuffle data" + wasting
	case Retries:
		return attempts + " failed or lost a container" + wasting
	default:
		return fmt.Sprintf("%s took %s as long as peers, %s", tasks, times(t.took/t.reference), t.doubt(n, faulty))
	}
}

// doubt says what may be behind long tasks.
func (t *tally) doubt(n *norm, faulty []string) string {
	switch {
	case 2*t.fetchWait >= t.extra:
		return "mostly waiting for shuffle data"
	case len(faulty) > 0 && t.fetchWait == 0:
		return "perhaps waiting for shuffle data from " + List(faulty)
	case n.sized:
		return "which input sizes do not explain"
	}
	return "from skew or a slow spell: no input sizes are known"
}

func (t *tally) nodeWords(f *Finding) string {
	var clauses []string
	if timed := f.Attempts - t.failures; timed > 0 {
		clauses = append(clauses, fmt.Sprintf("%s took %s as long as peers", Count(timed, "attempt"), times(t.took/t.reference)))
	}
	if failed := t.failures - t.starved; failed > 0 {
		clauses = append(clauses, Count(failed, "attempt")+" failed there")
	}
	if t.starved > 0 {
		clauses = append(clauses, Count(t.starved, "attempt")+" failed to fetch from there")
	}
	return List(f.Hosts) + ": " + strings.Join(clauses, "; ")
}

func inputWords(bytes, typical float64) string {
	if bytes > 1000*typical {
		return size(bytes) + " on average, where most read next to nothing"
	}
	return fmt.Sprintf("%s the input of a typical one (%s against %s)", times(bytes/typical), size(bytes), size(typical))
}

// List joins up to four names. Of more, it counts the rest as nodes.
func List(hosts []string) string {
	const named = 3
	switch n := len(hosts); {
	case n > named+1:
		return fmt.Sprintf("%s and %d more nodes", strings.Join(hosts[:named], ", "), n-named)
	case n > 1:
		return strings.Join(hosts[:n-1], ", ") + " and " + hosts[n-1]
	}
	return strings.Join(hosts, "")
}

// Count spells a number of things.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Duration converts this package's seconds.
func Duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// Brief spells seconds to about two figures, or to the second.
func Brief(seconds float64) string {
	switch d := Duration(seconds); {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < 10*time.Second:
		return d.Round(time.Second / 10).String()
	default:
		return d.Round(time.Second).String()
	}
}

func times(ratio float64) string {
	if ratio >= 10 {
		return fmt.Sprintf("%.0fx", ratio)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", ratio), ".0") + "x"
}

func size(bytes float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for ; bytes >= 1000 && len(units) > 1; units = units[1:] {
		bytes /= 1024
	}
	return fmt.Sprintf("%.3g %s", bytes, units[0])
}
