package explain

// activity is when the attempts of a job or a stage ran. Times are in seconds.
type activity struct {
	from, heard float64
	idle        float64 // between those, with no attempt running
	running     int
}

func (a *activity) start(at float64) {
	if a.heard == 0 {
		a.from = at
	} else if a.running == 0 {
		a.idle += max(at-a.heard, 0)
	}
	a.running, a.heard = a.running+1, max(a.heard, at)
}

func (a *activity) stop(attempts int, at float64) {
	a.running, a.heard = max(a.running-attempts, 0), max(a.heard, at)
}

func (a *activity) busy() float64 { return a.heard - a.from - a.idle }
