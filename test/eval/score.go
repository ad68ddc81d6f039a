package eval

import (
	"fmt"
	"math"
	"slices"
	"time"

	"laggard/topics"
)

// alarm is an incident, whichever rule raised it.
type alarm struct {
	host        string
	from, until time.Time    // until is zero if it never ended
	cause       topics.Cause // empty if the rule gives none
	reason      string
}

// tally is a rule's score over some runs.
type tally struct {
	runs                 int
	found, missed, wrong int
	repeats              int // further incidents for a fault already found
	mild, unworked       int // faults that need not be found

	causesRight, causesJudged int
	healthyHours              float64
	seconds                   []float64 // to detect each fault found
	lengths                   []float64 // the same in task lengths, with infinity for a miss
}

func (t *tally) add(u tally) {
	t.runs += u.runs
	t.found += u.found
	t.missed += u.missed
	t.wrong += u.wrong
	t.repeats += u.repeats
	t.mild += u.mild
	t.unworked += u.unworked
	t.causesRight += u.causesRight
	t.causesJudged += u.causesJudged
	t.healthyHours += u.healthyHours
	t.seconds = append(t.seconds, u.seconds...)
	t.lengths = append(t.lengths, u.lengths...)
}

// These are NaN when there is nothing to divide by.

func (t *tally) precision() float64 { return ratio(t.found, t.found+t.wrong) }
func (t *tally) recall() float64    { return ratio(t.found, t.found+t.missed) }
func (t *tally) f1() float64        { return ratio(2*t.found, 2*t.found+t.wrong+t.missed) }
func (t *tally) causes() float64    { return ratio(t.causesRight, t.causesJudged) }
func (t *tally) falseRate() float64 { return 1000 * float64(t.wrong) / t.healthyHours }

func ratio(a, b int) float64 { return float64(a) / float64(b) }

func median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// mistake is a miss, a false incident or a wrong cause.
type mistake struct {
	what, host string
	at         time.Time
	detail     string
}

// sameAs reports whether m and n differ only in their hosts.
func (m mistake) sameAs(n mistake) bool {
	m.host = n.host
	return m == n
}

// score judges one run's alarms. An alarm is false unless it opens during a
// fault of its host. One that opens too early is false, but if it is still open
// when the fault begins, the fault is not also a miss.
func score(tr truth, alarms []alarm) (tally, []mistake) {
	t := tally{runs: 1, healthyHours: tr.healthyHours}
	var mistakes []mistake
	slices.SortStableFunc(alarms, func(a, b alarm) int { return a.from.Compare(b.from) })
	covering := make([][]alarm, len(tr.faults))
	blamed := map[string]bool{}
	for _, a := range alarms {
		i := slices.IndexFunc(tr.faults, func(f fault) bool { return f.overlaps(a) })
		if i >= 0 {
			covering[i] = append(covering[i], a)
		}
		if (i < 0 || a.from.Before(tr.faults[i].from)) && !blamed[a.host] {
			blamed[a.host] = tr.perHost
			t.wrong++
			mistakes = append(mistakes, mistake{"false", a.host, a.from, a.reason})
		}
	}
	for i, f := range tr.faults {
		mistakes = append(mistakes, t.judge(f, covering[i], tr.taskLength)...)
	}
	return t, mistakes
}

func (f fault) overlaps(a alarm) bool {
	return f.host == a.host && (f.until.IsZero() || !a.from.After(f.until)) && (a.until.IsZero() || !a.until.Before(f.from))
}

func (t *tally) judge(f fault, alarms []alarm, taskLength time.Duration) []mistake {
	switch {
	case f.standing == mild:
		t.mild++
		return nil
	case f.standing == unworked:
		t.unworked++
		return nil
	case len(alarms) == 0:
		t.missed++
		t.lengths = append(t.lengths, math.Inf(1))
		return []mistake{{"missed", f.host, f.from, f.about}}
	}
	first := alarms[0]
	t.found++
	t.repeats += len(alarms) - 1
	if delay := first.from.Sub(f.from); !f.from.IsZero() && delay >= 0 {
		t.seconds, t.lengths = append(t.seconds, delay.Seconds()), append(t.lengths, delay.Seconds()/taskLength.Seconds())
	}
	if len(f.causes) == 0 || first.cause == "" {
		return nil
	}
	t.causesJudged++
	if !slices.Contains(f.causes, first.cause) {
		return []mistake{{"cause", f.host, first.from, fmt.Sprintf("%s. Said %s: %s", f.about, first.cause, first.reason)}}
	}
	t.causesRight++
	return nil
}
