package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPlanHasEachCombinationOnce(t *testing.T) {
	combinations, healthy, recoveries := map[string]int{}, map[string]int{}, 0
	for _, r := range plan() {
		switch {
		case r.liftPercent > 0:
			recoveries++
		case r.fault == "":
			healthy[r.job]++
		default:
			combinations[fmt.Sprint(r.job, r.fault, r.atPercent)]++
		}
	}
	want := map[string]int{}
	for _, job := range []string{wordCount, teraSort} {
		for _, f := range []fault{cpuFault, memoryFault, ioFault} {
			for _, percent := range []int{0, 20, 50, 80} {
				want[fmt.Sprint(job, f, percent)] = 1
			}
		}
	}
	assert.Equal(t, want, combinations)
	assert.Equal(t, map[string]int{wordCount: 3, teraSort: 3}, healthy)
	assert.Equal(t, 1, recoveries)
}

func TestChoose(t *testing.T) {
	for _, c := range []struct{ asked, recorded, want []string }{
		{asked: []string{"7", "02", "07"}, want: []string{"07", "02"}},
		{asked: []string{"Recovery", "spark", "overhead"}, want: []string{"05", "spark", "overhead"}},
		{asked: []string{"healthy"}, recorded: []string{"04", "10"}, want: []string{"15", "20", "25", "30"}},
		{asked: []string{"01"}, recorded: []string{"01"}},
	} {
		runs, err := suites()["mapreduce"].choose(c.asked, c.recorded)
		require.NoError(t, err)
		var names []string
		for _, r := range runs {
			names = append(names, r.name)
		}
		assert.Equal(t, c.want, names, c.asked)
	}

	all, err := suites()["mapreduce"].choose(nil, nil)
	require.NoError(t, err)
	assert.Equal(t, plan(), all)

	for _, name := range []string{"32", "disk", ""} {
		_, err = suites()["mapreduce"].choose([]string{name}, nil)
		assert.ErrorContains(t, err, fmt.Sprintf("no run is called %q", name))
	}
}
