package diagnose

import "laggard/topics"

// reconsider takes one window's examination, and reports whether the account of the cause has changed.
//
// Over a long incident every resource stands out at some time, so a cause needs
// support: the windows in which it led, less those in which it did not. Once
// confirmed it is only ever replaced, since the fault may be over before the tasks show it.
func (o *open) reconsider(exam examination) bool {
	if o.Support == nil {
		o.Support = map[topics.Cause]float64{}
	}
	first := o.Told.Revision == 0 || o.Blind && !exam.blind
	o.Blind = o.Blind && exam.blind
	if o.Told.Method == topics.Paper {
		return o.reconsiderAsPaper(exam, first)
	}
	var lead finding
	if len(exam.findings) > 0 {
		lead = exam.findings[0]
	} else if !first && (exam.blind || exam.idle) {
		return false // a bad disk or link shows only in use
	}
	o.support(lead)
	held, led := o.Support[o.Told.Cause], o.Support[lead.cause]
	switch {
	case first, led > held && led >= min(confirmWindows, float64(o.Looks)/2):
	case lead.cause == o.Told.Cause && lead.outsider && !o.Outsider: // processes are listed later than the rest
	case o.Tentative && held == 0:
		exam.findings = nil
	default:
		o.Tentative = o.Tentative && held < confirmWindows
		return false
	}
	o.explain(exam)
	return true
}

func (o *open) support(lead finding) {
	o.Looks++
	for cause, windows := range o.Support {
		if cause != lead.cause {
			o.Support[cause] = max(0, min(windows, confirmWindows)-1)
		}
	}
	switch {
	case lead.direct:
		o.Support[lead.cause] = min(o.Support[lead.cause]+directSupport, confirmWindows)
	case lead.cause != "":
		o.Support[lead.cause] = min(o.Support[lead.cause]+1, confirmWindows)
	}
}

// explain makes an examination the incident's account.
func (o *open) explain(exam examination) {
	o.Told.Cause, o.Told.Causes, o.Words, o.Tentative, o.Outsider = topics.CauseUnknown, nil, exam.doubt, false, false
	for i, f := range exam.findings {
		if i == 0 {
			o.Told.Cause, o.Words, o.Outsider = f.cause, f.words, f.outsider
			o.Tentative = !f.direct && o.Support[f.cause] < confirmWindows
		}
		o.Told.Causes = append(o.Told.Causes, f.cause)
	}
}
