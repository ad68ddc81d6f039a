package main

import "fmt"

// The Spark suite's jobs. Job.java reads these words.
const (
	plainJoin   = "join"
	skewedJoin  = "skewed-join"
	dynamicJoin = "dynamic-skewed-join"
	leakyJoin   = "leaky-join"
	twoJoins    = "two-joins" // a plain and a skewed one, of two users, at once
)

const sparkRunNames = "a number from 01 to 13, all, tune, held-out, healthy, cpu, memory, io, network or shuffle"

// The Spark suite's halves. The rules were frozen between them.
const (
	tune    = "tune"
	heldOut = "held-out"
)

// sparkPlan has healthy and faulty runs in each half. One server watches a whole
// half, so each of its faults is on another worker.
func sparkPlan() []run {
	runs := []run{
		{job: skewedJoin},
		{job: plainJoin, fault: cpuFault, host: "worker2", strength: 2},
		{job: dynamicJoin},
		{job: plainJoin, fault: memoryFault, host: "worker4", strength: 28},
		{job: skewedJoin, fault: ioFault, host: "worker1", strength: 1024},
		{job: plainJoin, fault: shuffleFault, host: "worker3"},

		{job: twoJoins},
		{job: plainJoin, fault: networkFault, host: "worker5", strength: 2000},
		{job: leakyJoin},
		{job: skewedJoin, fault: cpuFault, host: "worker1", strength: 4},
		{job: plainJoin, fault: ioFault, host: "worker3", strength: 256},
		{job: skewedJoin, fault: memoryFault, host: "worker2", strength: 28},
		{job: twoJoins, fault: cpuFault, host: "worker4", strength: 6},
	}
	for i := range runs {
		runs[i].name, runs[i].passes, runs[i].half = fmt.Sprintf("%02d", i+1), 1, tune
		if i >= len(runs)/2 {
			runs[i].half = heldOut
		}
	}
	return runs
}
