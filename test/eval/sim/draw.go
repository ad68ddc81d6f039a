package sim

import (
	"math"
	"math/rand/v2"
	"time"
)

// span is a range from which a figure is drawn.
type span struct{ low, high float64 }

func (s span) mean() float64 { return (s.low + s.high) / 2 }

// dice is a seeded source of the distributions that the simulator uses.
type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} } //nolint:gosec // runs must repeat

func (d dice) chance(p float64) bool { return d.Float64() < p }

func (d dice) within(s span) float64 { return s.low + d.Float64()*(s.high-s.low) }

// scale draws evenly on a log scale, as suits sizes and lengths.
func (d dice) scale(s span) float64 { return s.low * math.Pow(s.high/s.low, d.Float64()) }

// noise is a factor whose median is 1, and whose log has the given sd.
func (d dice) noise(sd float64) float64 { return math.Exp(sd * d.NormFloat64()) }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

// seconds rounds up to the millisecond, which is all that a log's stamp holds.
func seconds(s float64) time.Duration { return time.Duration(math.Ceil(s*1000)) * time.Millisecond }
