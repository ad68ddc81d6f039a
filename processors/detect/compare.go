package detect

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// tolerance is the log of a slowdown that healthy nodes show, and that is therefore no evidence.
	tolerance = 0.06
	// leastSpread keeps a few peers that happen to agree from making a small difference look certain.
	leastSpread = 0.06
	// mostSpread keeps a few skewed peers from hiding a gross fault. [ledger.mostFor] answers for them.
	mostSpread = 0.4
	// gross is the log of a slowdown that would have shown in an attempt's start-up too.
	gross = 0.55
)

// The most that one attempt counts, in standard deviations.
const (
	mostCredit    = 2.0 // in its node's favour
	mostForReduce = 3.0 // it depends on other nodes' disks and links
	mostForPrompt = 2.0 // it started as quickly as its peers
	mostForGross  = 1.6 // and yet is grossly long, which suggests more data

	mostForLeaders = 1.7 // together, for prompt ones that are their node's first in the stage
	mostForLeader  = 0.9 // but each may count this much

	mostUnwitnessed = 1.1 // no peer that began with it has finished
	mostForOutrun   = 4.0 // another node did its very task far sooner
)

// comparison is one attempt set against its peers.
type comparison struct {
	Peers  int     // attempts in the reference; zero if there is no comparison
	Behind float32 // log of its time over the typical time
	Spread float32 // standard deviation of that among the peers
	Score  float32 // Behind in standard deviations, capped
	Work   float32 // the task's worth in maps
	Start  start
}

// compare sets an attempt against its cohort, and against any that beat it.
func (l *ledger) compare(a *attempt) comparison { return a.withRace(l.withCohort(a)) }

func (l *ledger) withCohort(a *attempt) comparison {
	if !l.cohort.gather(a) {
		return comparison{}
	}
	l.cohort.price(a, &l.Contention)
	l.cohort.choose()
	reference := l.cohort.reference()
	middle := 0.5
	if a.class.Bounds.ByNode {
		middle = 0.25 // even the vouched-for nodes differ, so go by the quicker
	}
	typical, known := reference.quantile(middle)
	// An unfinished attempt tells only that it needs at least so long.
	if !known || (a.Status != done && (a.Needs <= typical || a.Elapsed < 0.75*typical)) {
		return comparison{}
	}
	_, told := reference.beyond(typical)
	spread := min(l.Experience.temper(reference.spread(typical), told), mostSpread)
	if a.class.Bounds.ByNode {
		spread = min(spread, a.class.Bounds.within())
	}
	spread = max(spread, leastSpread, min(2*resolution/typical, 0.5)) // seconds mean little to a short task

	behind, most, began := math.Log(a.Needs/typical), 0.0, untold
	if behind > tolerance {
		most, began = l.mostFor(a, reference, typical)
		quick, witnessed := l.cohort.witness(a, typical)
		if quick > 0 {
			behind = max(min(behind, math.Log(a.Needs/quick)), 0)
		}
		if !witnessed {
			most = min(most, mostUnwitnessed)
		}
	}
	// Attempts that run side by side share their reference, and so its error.
	score := began.weight() * (behind - tolerance) / (spread * math.Sqrt(1+a.Crowd/max(2*told, 1)))
	score = min(max(score, -mostCredit), most)
	if a.class.stage.Reduce {
		// The first few reduces to finish are those that had fetched most, and no fair sample.
		score /= math.Sqrt(1 + 3*a.Crowd/max(told*told, 1))
	}
	return comparison{
		Peers: int(told), Behind: float32(coarse(behind)), Spread: float32(coarse(spread)),
		Score: float32(coarse(score)), Work: float32(coarse(a.worth(typical))), Start: began,
	}
}

// mostFor returns the most that a long attempt may count. It is only as telling
// as attempts like it are rare on other nodes.
func (l *ledger) mostFor(a *attempt, reference curve, typical float64) (float64, start) {
	behind := math.Log(a.Needs / typical)
	limit := typical * math.Exp(nearly*behind)
	longer, told := reference.beyond(limit)
	began, alike := l.cohort.startOf(a, limit)
	switch {
	case a.class.Bounds.ByNode:
		longer = 0
	case began == late:
		longer = alike
	}
	rarity := l.Experience.rarity(behind, began, longer, told)
	if a.Reduce && l.Reduces.Attempts > 0 {
		rarity = max(rarity, l.Reduces.rarity(behind, began, longer, told))
	}
	most := max(-distuv.UnitNormal.Quantile(rarity), 0)
	switch {
	case began == prompt && a.leads():
		most = min(most, max(mostForLeader, mostForLeaders/math.Sqrt(a.Crowd)))
	case began == prompt && behind > gross:
		most = min(most, mostForGross)
	case began == prompt:
		most = min(most, mostForPrompt)
	case began == untold && a.class.stage.Reduce:
		most = min(most, mostForReduce)
	}
	return most, began
}

// worth converts a task that typically takes so many seconds into maps.
func (a *attempt) worth(typical float64) float64 {
	source := a.class.source
	if !a.class.stage.Reduce {
		source.MapSeconds = typical
	}
	if source.MapSeconds == 0 {
		return 1
	}
	return logicalCount(0, typical, source.MapSeconds)
}
