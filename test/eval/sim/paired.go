package sim

import "github.com/cespare/xxhash/v2"

// diceFor returns the run's dice. In a paired run each thing has its own, so that a fault changes no other luck.
func (w *world) diceFor(name string, number int) dice {
	if !w.Paired {
		return w.dice
	}
	return newDice(w.Seed^xxhash.Sum64String(name), uint64(number))
}

// pair draws from a thing's dice until it is undone.
func (w *world) pair(name string, number int) (undo func()) {
	shared := w.dice
	w.dice = w.diceFor(name, number)
	return func() { w.dice = shared }
}
