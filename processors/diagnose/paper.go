package diagnose

import (
	"cmp"
	"maps"
	"slices"
)

// paperFade is what a window's marks are worth one window later. The paper has
// no incidents, and ours must not change with each window's marks.
const paperFade = 0.98

// rankAsPaper marks each of CPU, memory and I/O that is under 20% or over 80%.
// The paper does not rank its marks; the highest use comes first here.
func rankAsPaper(node *profile) []finding {
	var findings []finding
	for _, use := range []struct {
		signal signal
		name   string
	}{{cpuUsage, "CPU use"}, {memoryUsed, "memory use"}, {diskBusy, "I/O load"}} {
		if v := node.values[use.signal]; v.Known && (v.Value < 0.2 || v.Value > 0.8) {
			findings = append(findings, finding{cause: meanings[use.signal].cause, score: 1 + v.Value, words: use.name + " is " + percent(v.Value)})
		}
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(b.score, a.score) })
	return findings
}

// reconsiderAsPaper reports whether the marks to be given have changed. Once given, they are only ever replaced.
func (o *open) reconsiderAsPaper(exam examination, first bool) bool {
	for cause := range o.Support {
		o.Support[cause] *= paperFade
	}
	for _, f := range exam.findings {
		o.Support[f.cause] += f.score
	}
	if len(exam.findings) == 0 {
		if o.Leading = 0; first {
			o.explain(examination{doubt: exam.doubt})
		}
		return first
	}
	lead := exam.findings[0]
	if lead.cause == o.Told.Cause || o.Support[lead.cause] < slices.Max(slices.Collect(maps.Values(o.Support))) {
		o.Leading = 0
		return false
	}
	if o.Leading++; !first && o.Leading < settleWindows {
		return false
	}
	o.Leading = 0
	o.explain(exam)
	for _, f := range exam.findings[1:] {
		o.Words = joinClauses(o.Words, f.words)
	}
	return true
}
