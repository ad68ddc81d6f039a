package explain

// tally sums the attempts of one kind of finding.
type tally struct {
	kind   Kind
	saved  map[*attempt]float64 // each one's extra seconds
	byHost map[string]float64
	extra  float64
	// These are over the attempts that are timed. The rest are failures.
	took, longest, reference, input, fetchWait float64
	failures, starved                          int
}

func (t *tally) add(a *attempt, extra, reference float64) {
	t.saved[a], t.extra = extra, t.extra+extra
	if t.byHost[a.node.host] += extra; !a.timed() {
		if t.failures++; a.fate == starved {
			t.starved++
		}
		return
	}
	t.took, t.reference, t.input = t.took+a.took(), t.reference+reference, t.input+float64(a.input)
	t.longest, t.fetchWait = max(t.longest, a.took()), t.fetchWait+float64(a.fetchWait)
}

// delay estimates how much sooner the stage would have ended without a tally's extra time.
func (s *stage) delay(t *tally, tasks, slots int) float64 {
	// A task that was run again would have been done by its first try.
	firstTry := map[uint64]float64{}
	for a := range t.saved {
		if first, ok := firstTry[a.task]; a.fate != succeeded && a.fate != running && (!ok || a.since < first) {
			firstTry[a.task] = a.since
		}
	}
	var end, sooner float64
	for a := range s.attempts.all() {
		if a.fate != succeeded && a.fate != running {
			continue
		}
		since := a.since
		if first, ok := firstTry[a.task]; ok {
			since = min(since, first)
		}
		end, sooner = max(end, a.end), max(sooner, since+a.took()-t.saved[a])
	}
	tail := end - sooner
	switch {
	case t.kind == HeavyInput: // the work that ran past that time would be shared among the slots
		var past float64
		for a := range t.saved {
			past += max(a.end-sooner, 0)
		}
		return tail - past/float64(slots)
	case tasks > slots || end == 0: // others waited for the slots, or nothing else came of it
		return max(tail, t.extra/float64(slots))
	}
	return tail
}
