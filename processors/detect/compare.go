package detect

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// tolerance is the log of a slowdown that healthy nodes show, and that is therefore no evidence.
	tolerance = 0.08
	// leastSpread keeps a few peers that happen to agree from making a small difference look certain.
	leastSpread = 0.06
	// mostCredit is the most that one quick attempt counts in a node's favour.
	mostCredit = 2.0
	// mostForReduce caps an attempt that depends on other nodes' disks and links.
	mostForReduce = 2.3
)

// comparison is one attempt set against its peers.
type comparison struct {
	Peers  int     // attempts in the reference; zero if there is no comparison
	Behind float32 // log of its time over the typical time
	Spread float32 // standard deviation of that among the peers
	Score  float32 // Behind in standard deviations, capped
	Work   float32 // the task's worth in maps
}

// compare sets an attempt against its cohort.
func (l *ledger) compare(a *attempt) comparison {
	l.cohort.gather(a)
	reference := l.cohort.reference(a)
	typical, known := reference.quantile(0.5)
	// An unfinished attempt tells only that it needs at least so long.
	if !known || (a.Status != done && (a.Needs <= typical || a.Elapsed < 0.75*typical)) {
		return comparison{}
	}
	low, _ := reference.quantile(0.16)
	high, _ := reference.quantile(0.84)
	spread := max(math.Log(high/typical), math.Log(high/low)/2, leastSpread, resolution/typical)
	_, told := reference.beyond(typical)
	spread = l.Experience.temper(spread, told)

	behind := math.Log(a.Needs / typical)
	most := math.Inf(1)
	if behind > tolerance {
		// One long task is only as telling as long tasks are rare on other nodes.
		longer, told := reference.beyond(typical * math.Exp(nearly*behind))
		most = max(-distuv.UnitNormal.Quantile(l.Experience.rarity(behind, longer, told)), 0)
		behind = min(behind, max(math.Log(a.Needs/l.cohort.witness(a, typical)), 0))
	}
	work := 1.0
	if source := a.class.source; !a.class.stage.Reduce {
		source.MapSeconds = typical
	} else {
		most = min(most, mostForReduce)
		if source.MapSeconds > 0 {
			work = logicalCount(0, typical, source.MapSeconds)
		}
	}
	score := min(max((behind-tolerance)/spread, -mostCredit), most)
	return comparison{Peers: int(told), Behind: float32(behind), Spread: float32(spread), Score: float32(score), Work: float32(work)}
}
