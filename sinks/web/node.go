package web

import (
	"time"

	"laggard/topics"
)

const (
	// columns is the width of the heat map, and of the charts.
	columns = 180
	// lead is for how many columns samples may run ahead of the verdicts.
	lead = 12
	// slowestScrape is the longest time between two samples that is no gap.
	slowestScrape = 75 * time.Second
)

// node keeps its history in two rings. A slot counts steps since 1970, and each
// cell knows its own, so that nothing has to be cleared as time moves on.
type node struct {
	last     topics.Verdict // zero if only samples have come
	sampled  time.Time      // the stamp of the last sample taken
	verdicts [columns]verdictCell
	samples  [columns + lead]sampleCell
}

func (n *node) verdictPlace(slot uint32) *verdictCell { return &n.verdicts[slot%columns] }
func (n *node) samplePlace(slot uint32) *sampleCell   { return &n.samples[slot%(columns+lead)] }

func (n *node) verdictAt(slot uint32) verdictCell {
	if c := n.verdictPlace(slot); c.slot == slot {
		return *c
	}
	return verdictCell{}
}

func (n *node) sampleAt(slot uint32) sampleCell {
	if c := n.samplePlace(slot); c.slot == slot {
		return *c
	}
	return sampleCell{}
}

// sampleOver also fills the columns between two samples that are up to reach
// columns apart, since the later one is a mean over them.
func (n *node) sampleOver(slot, reach uint32) sampleCell {
	before, after := slot, slot
	for n.sampleAt(before).samples == 0 && slot-before <= reach {
		before--
	}
	for n.sampleAt(after).samples == 0 && after-before <= reach {
		after++
	}
	if after-before > reach {
		return sampleCell{}
	}
	return n.sampleAt(after)
}

// coarsen merges the cells in pairs, for a step twice as long.
func (n *node) coarsen() {
	fine := *n
	clear(n.verdicts[:])
	clear(n.samples[:])
	for _, c := range fine.verdicts {
		c.slot /= 2
		n.verdictPlace(c.slot).add(c)
	}
	for _, c := range fine.samples {
		if c.slot /= 2; c.samples > 0 {
			n.samplePlace(c.slot).add(c)
		}
	}
}
