package compare

import (
	"cmp"
	"slices"
)

// An open wave is compared again in every window. These limits keep that work from growing
// with a job's length, as it would when ends are missing from a log or a node has no peers.
const (
	// A wave lingers once it is so many seconds old, and so many times its stage's usual time.
	lingerSeconds, lingerTimes = 300, 10
	// lingerAnyway is the age in seconds for a stage in which nothing has finished.
	lingerAnyway = 24 * 3600
	// A node keeps so many lingering waves that run in a job, and that wait for peers in a stage.
	keptRunning, keptPeerless = 16, 64
	// sweepEvery is how often, in seconds, those past that are looked for.
	sweepEvery = 60
	// crowd is more attempts than a node runs at once.
	crowd = 1024
)

func (c *Comparer) lingers(s *stage, w *wave) bool {
	age := c.now - w.Start
	return age > lingerSeconds && age > cmp.Or(lingerTimes*s.Usual, lingerAnyway)
}

// rests reports whether a running wave's last comparison stands. If not, it sets the next one's
// time: at a quarter more of its age if it lingers, and at twice its age if it is a crowd.
func (c *Comparer) rests(s *stage, w *wave) bool {
	if c.now < w.Due {
		return true
	}
	var rest float64
	switch age := c.now - w.Start; {
	case len(w.Attempts)-w.ends.All > crowd || (w.Due > 0 && len(w.Attempts) > crowd):
		rest = age
	case w.Told && c.lingers(s, w):
		rest = age / 4
	default:
		return false
	}
	w.Typical = *c.typicalOf(w)
	w.Due = c.now + rest
	return false
}

// giveUp ends each node's oldest lingering waves past the limits. They stay evidence, as far as they had come.
func (c *Comparer) giveUp(j *Job) {
	type holder struct {
		host string
		lane *lane // nil for the waves that run
	}
	if c.now-j.Swept < sweepEvery {
		return
	}
	j.Swept = c.now
	for _, s := range j.Stages {
		for _, w := range s.open {
			if c.lingers(s, w) {
				c.lingering = append(c.lingering, w)
			}
		}
	}
	if len(c.lingering) > keptRunning {
		slices.SortFunc(c.lingering, func(a, b *wave) int { return cmp.Compare(a.Seq, b.Seq) })
		counts := map[holder]int{}
		for _, w := range slices.Backward(c.lingering) {
			by, kept := holder{host: w.Host}, keptRunning
			if w.ends.All == len(w.Attempts) {
				by.lane, kept = w.lane, keptPeerless
			}
			if counts[by]++; counts[by] > kept {
				w.abandon()
			}
		}
	}
	clear(c.lingering)
	c.lingering = c.lingering[:0]
}

func (w *wave) abandon() {
	w.givenUp = true
	for _, a := range w.Attempts {
		a.Abandon()
	}
}
