package compare

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"laggard/processors/detect/internal/model"
	"laggard/processors/detect/internal/track"
)

// Outliers is how often this cluster's attempts take twice as long as their own
// node's others, with nothing to say why. Where that is common, one means little.
type Outliers struct {
	Long float64 `cbor:"1,keyasint"`
	All  float64 `cbor:"2,keyasint"`
}

// learn counts the items of a wave whose node was this far behind anyway, as a log.
func (o *Outliers) learn(items []item, behind float64) {
	const remembered = 20000
	if o.All > remembered {
		o.Long, o.All = o.Long/2, o.All/2
	}
	long := 2 * math.Exp(max(behind, 0))
	for i := range items {
		it := &items[i]
		if o.All++; it.doubted() > it.work*(long-1) {
			o.Long++
		}
	}
}

// score returns the normal score of one long attempt that may only have had more data.
func (o *Outliers) score(m *model.Model) float64 {
	const prior = 100 // attempts
	return -distuv.UnitNormal.Quantile(min(max((o.Long+prior*m.SkewRate)/(o.All+prior), m.SkewRate), m.Quantile))
}

// stretch is neighbouring tasks on one node. They may be the blocks of one file, or
// partitions of one hot key, so together they are one outlier.
type stretch struct {
	Last    int32   `cbor:"1,keyasint,omitzero"` // its last task's index
	Doubted float32 `cbor:"2,keyasint,omitzero"` // seconds
}

// stretches sums the squares of the items' stretches, and returns the last. The first
// may go on from an earlier wave's, if a prompt start-up speaks for a file of big blocks.
func (c *Comparer) stretches(last stretch) (squares float64, _ stretch) {
	for i := range c.items {
		it := &c.items[i]
		if !track.Beside(it.Index, last.Last) || (i == 0 && it.StartUp == 0) {
			last.Doubted = 0
		}
		before := float64(last.Doubted)
		squares, last = squares+square(before+it.doubted())-square(before), stretch{it.Index, float32(before + it.doubted())}
	}
	return squares, last
}
