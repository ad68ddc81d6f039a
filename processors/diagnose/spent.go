package diagnose

import "laggard/topics"

// charge is the evidence against a node.
type charge struct {
	State    topics.State
	Score    float64
	Failures int
}

func chargeOf(v *topics.Verdict) charge { return charge{v.State, v.Score, v.Failures} }

// spend notes the evidence against a host that is out of service.
func (d *Diagnoser) spend(host string, c charge) {
	if d.Spent == nil {
		d.Spent = map[string]charge{}
	}
	d.Spent[host] = c
}

// pages reports whether a verdict calls for an incident. A node that is back in
// service stays faulty until its work clears it, but only new evidence pages again.
func (d *Diagnoser) pages(v *topics.Verdict, hosts Inventory) bool {
	if v.State.Faulty() && hosts.Away(v.Host) != "" {
		d.spend(v.Host, chargeOf(v))
		return false
	}
	old, wasAway := d.Spent[v.Host]
	switch {
	case !wasAway || !v.State.Faulty() || gravity(v.State) > gravity(old.State):
	case v.State == topics.Slow && v.Score > old.Score, v.State == topics.Failing && v.Failures > old.Failures:
	default:
		return false
	}
	delete(d.Spent, v.Host)
	return v.State.Faulty()
}
