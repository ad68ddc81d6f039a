package explain

import (
	"cmp"
	"math"
	"slices"
	"time"

	"laggard/processors/detect"
)

const (
	// slowWave is how many times its peers' time a wave of a spell takes.
	slowWave = 1.4
	// spellGap is the most seconds between two waves of a spell.
	spellGap = 15
	// leastSpell is the fewest seconds that a spell lasts, and loses.
	leastSpell = 10
	// suspectFor is how many seconds after a spell a verdict is still about it.
	suspectFor = 120
	keptSpells = 1000
)

// Spell is a time in which a node's attempts ran long, but not by enough for an
// incident. It blames nothing: their data or their application may have been the cause.
type Spell struct {
	Host     string    `json:"host"`
	Start    time.Time `json:"start"`
	Seconds  float64   `json:"seconds"`
	Attempts int       `json:"attempts"`
	Slowdown float64   `json:"slowdown"`
	Lost     float64   `json:"lost_seconds"`
	// Suspect is set if the verdicts had evidence against the node then.
	Suspect bool `json:"suspect,omitempty"`
}

type spell struct {
	node        *node
	from, to    float64
	attempts    int
	took, usual float64
	suspect     bool
}

func (s *spell) lost() float64 { return s.took - s.usual }

// spells holds those that are over.
type spells struct {
	all     []*spell
	dropped int
}

// slowPart returns the time in which a wave's attempts ran long for no reason of their
// executor's, and whether most of those that ran then did.
func slowPart(attempts []detect.Timed) (part spell, ok bool) {
	part.from = math.Inf(1)
	long := 0
	for i := range attempts {
		if a := &attempts[i]; a.Seconds-a.Collecting-a.WarmUp >= slowWave*a.Usual {
			part.from, part.to, long = min(part.from, a.Start), max(part.to, a.Start+a.Seconds), long+1
		}
	}
	for i := range attempts {
		if a := &attempts[i]; a.Start+a.Seconds/2 > part.from && a.Start+a.Seconds/2 < part.to {
			part.attempts, part.took, part.usual = part.attempts+1, part.took+a.Seconds, part.usual+a.Usual
		}
	}
	return part, 2*long > part.attempts && part.took >= slowWave*part.usual
}

// take adds a wave to its node's spell, or begins one.
func (l *spells) take(n *node, attempts []detect.Timed) {
	wave, ok := slowPart(attempts)
	if !ok {
		return
	}
	if s := n.spell; s != nil && wave.from <= s.to+spellGap && s.from <= wave.to+spellGap {
		s.from, s.to = min(s.from, wave.from), max(s.to, wave.to)
		s.attempts, s.took, s.usual = s.attempts+wave.attempts, s.took+wave.took, s.usual+wave.usual
		return
	}
	l.end(n)
	wave.node = n
	n.spell = new(wave)
}

func (n *node) suspect(at time.Time) {
	if n.spell != nil && seconds(at)-n.spell.to < suspectFor {
		n.spell.suspect = true
	}
}

// end keeps a node's spell if it is worth telling. One long attempt is not, unless it made the node suspect.
func (l *spells) end(n *node) {
	if s := n.spell; s != nil && min(s.to-s.from, s.lost()) >= leastSpell && (s.attempts > 1 || s.suspect) {
		l.all = append(l.all, s)
	}
	if n.spell = nil; len(l.all) > 2*keptSpells {
		l.trim()
	}
}

// trim drops those that became incidents, and the cheapest past the limit.
func (l *spells) trim() {
	l.all = slices.DeleteFunc(l.all, func(s *spell) bool { return s.node.faultyBetween(s.from, s.to) })
	slices.SortFunc(l.all, func(a, b *spell) int {
		return cmp.Or(cmp.Compare(b.lost(), a.lost()), cmp.Compare(a.from, b.from), cmp.Compare(a.node.host, b.node.host))
	})
	kept := min(len(l.all), keptSpells)
	l.dropped += len(l.all) - kept
	l.all = slices.Delete(l.all, kept, len(l.all))
}

func (l *spells) finish(nodes map[string]*node) (all []Spell, count int) {
	for _, n := range nodes {
		l.end(n)
	}
	l.trim()
	for _, s := range l.all {
		all = append(all, Spell{s.node.host, instant(s.from), rounded(s.to - s.from), s.attempts, rounded(s.took / s.usual), rounded(s.lost()), s.suspect})
	}
	return all, len(all) + l.dropped
}
