package diagnose

import (
	"maps"

	"laggard/topics"
)

// reconsider takes one window's examination, and reports whether the account of the cause has changed.
//
// Over a long incident every resource stands out at some time, and some process
// runs. So after the first look, each must account for a share of the incident's windows.
func (o *open) reconsider(exam examination) bool {
	if o.Support == nil {
		o.Support = map[topics.Cause]float64{}
	}
	// An old sample may give the first cause, but has had its say after that.
	exam.blind = exam.blind || exam.stale && (!o.Blind || len(exam.suspects) == 0)
	first := o.Told.Revision == 0 || o.Blind && !exam.blind
	o.Blind = o.Blind && exam.blind
	if o.Told.Method == topics.Paper {
		return o.reconsiderAsPaper(exam, first)
	}
	lead := suspect{cause: topics.CauseUnknown}
	if len(exam.suspects) > 0 {
		lead = exam.suspects[0]
	}
	if !first && o.Blind && exam.fromTasks {
		return o.reconsiderByTasks(exam)
	}
	// A bad disk shows only in use, and a fault may be over before the tasks show that.
	if !first && (exam.blind || exam.lull && lead.cause != o.Told.Cause) {
		return false
	}
	if !exam.fromTasks {
		o.count(lead)
	}
	held := o.Support[o.Told.Cause]
	switch {
	case first:
	case lead.cause != o.Told.Cause && displaces(o.Support[lead.cause], held, o.Looks):
	case lead.cause == o.Told.Cause && lead.process != o.Process && displaces(o.Blame[lead.process], o.Blame[o.Process], held):
	case o.Told.Cause != topics.CauseUnknown && held < keptShare*o.Looks && len(exam.suspects) == 0 && exam.fresh:
	case lead.cause == o.Told.Cause && o.Process != "" && o.Blame[o.Process] < keptShare*held && lead.process == "":
	default:
		return false
	}
	o.explain(exam)
	return true
}

// displaces reports whether what has led in so many of all the windows is to replace what is held.
func displaces(led, held, all float64) bool { return led >= givenShare*all && led > held+settleWindows }

func (o *open) count(lead suspect) {
	const kept = 1 - 1.0/memoryWindows
	o.Looks = o.Looks*kept + 1
	fade(o.Support, kept)
	fade(o.Blame, kept)
	if lead.cause != topics.CauseUnknown {
		o.Support[lead.cause]++
	}
	if lead.process != "" {
		if o.Blame == nil {
			o.Blame = map[string]float64{}
		}
		o.Blame[lead.process]++
	}
}

func fade[K comparable](windows map[K]float64, kept float64) {
	for k := range windows {
		windows[k] *= kept
	}
	maps.DeleteFunc(windows, func(_ K, n float64) bool { return n < trifle })
}

// explain makes an examination the incident's account.
func (o *open) explain(exam examination) {
	o.Told.Cause, o.Told.Causes, o.Findings, o.Process = topics.CauseUnknown, nil, exam.doubt, ""
	o.FromTasks = exam.fromTasks
	for i, s := range exam.suspects {
		if i == 0 {
			o.Told.Cause, o.Findings, o.Process = s.cause, s.findings, s.process
		}
		o.Told.Causes = append(o.Told.Causes, s.cause)
	}
}
