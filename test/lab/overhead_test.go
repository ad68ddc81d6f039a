package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOverheadRowComparesWithinPairs(t *testing.T) {
	assert.Equal(t, "| grep | 50.0 ± 10.0 s | 51.1 ± 10.7 s | +2.0 ± 1.0 % |\n",
		overheadRow(grep, []float64{40, 50, 60}, []float64{40.4, 51, 61.8}))
}
