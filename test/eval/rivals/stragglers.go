package rivals

import (
	"math"
	"slices"
	"time"
)

// findStragglers applies the rules that blame a node for one long task. Their
// schedulers know a stage's size from its start, and events tell it only at the
// end. So this works out afterwards when each rule would have fired.
func (t *tracker) findStragglers(st *stage) {
	baselines := map[int]float64{}
	for i, r := range t.rules {
		needed := int(math.Ceil(r.quantile * float64(len(st.tasks))))
		if needed == 0 || needed > len(st.wins) {
			continue
		}
		if _, ok := baselines[needed]; !ok {
			baselines[needed] = medianSeconds(st.wins[:needed])
		}
		armed := st.wins[needed-1].end
		limit := max(r.floor, time.Duration(r.Threshold*baselines[needed]*float64(time.Second)))
		for _, a := range st.attempts {
			if a.start.IsZero() || !a.end.After(armed) {
				continue
			}
			late := a.start.Add(limit)
			if late.Before(armed) {
				late = armed
			}
			if a.end.After(late) {
				a.host.flag(i, late, a.end)
			}
		}
	}
}

func medianSeconds(attempts []*attempt) float64 {
	seconds := make([]float64, len(attempts))
	for i, a := range attempts {
		seconds[i] = a.seconds()
	}
	slices.Sort(seconds)
	return median(seconds)
}
