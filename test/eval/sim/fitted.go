package sim

import "time"

// Figures fitted to real recordings. "Lab" is five runs of Hadoop 3.4.2 in which
// no worker was slowed, "Loghub" the two fast hosts of 27 Hadoop 2.6 logs, and
// "Hive" 12 job histories of a healthy four-node cluster. Each span runs from
// about the 10th to the 90th percentile over those jobs.
var (
	// A job's median map, in seconds. Lab 20 to 28, Hive 9 to 25, Loghub 92 to 145.
	mapSeconds = span{15, 120}
	// Robust sd of the log of a job's map times. Lab 0.05 to 0.09, Loghub 0.02
	// to 0.19, Hive 0.04 to 0.19.
	mapSpread = span{0.04, 0.2}
	// A job's first wave over its later maps. Medians: lab 1.12, Hive 1.07, Loghub 1.01.
	firstWave = span{1, 1.2}
	// Seconds from a slot's release to its next start. Lab 0.34 to 1.28, Hive 0.15 to 0.94.
	launchGap = span{0.2, 1.4}
	// Seconds in which a starting JVM reports nothing. Loghub about 9, lab about 12 of 20.
	bootSeconds = span{4, 12}
	// Progress is the share of the work done, to this power. Loghub's maps show
	// 0.28 to 0.46 at 40% of their time.
	progressBend = span{0.8, 1.2}
	// A reduce's time after the last map, in maps. Lab 0.14 to 0.99, Loghub 0.35 to 4.6.
	reduceMaps = span{0.5, 4}

	// Hive's hiccups are 1.5x for about half a minute, and a Tez wave's was 2.2x.
	hiccupFactor  = span{1.2, 2.2}
	hiccupSeconds = span{10, 55}

	// These are from Spark's logs in the corpus, and from the Hive and EMR job histories.
	// The sd of the log of a stage's task times: 0.12 to 0.77 in a PageRank on EMR.
	sparkSpread = span{0.12, 0.8}
	// The correlation of neighbouring partitions' times: 0.2 to 0.88 there.
	neighbours = span{0.2, 0.85}
	// Seconds that a new executor adds to its first tasks: 1.3 to 2.6.
	warmUp = span{1, 3}
	// CPU time over run time: EMR 0.25, Hive 0.5, Spark 0.2 to 0.96.
	cpuShare = span{0.25, 0.9}
	// GC time over run time: Hive 0.005, EMR 0.02, Spark up to 0.14.
	gcShare = span{0.005, 0.08}
	// Seconds from one Spark task's end to its slot's next start. Assumed.
	sparkGap = span{0.002, 0.01}
)

const (
	maxBootShare = 0.6  // the lab's 12 s of 20
	nodeSpread   = 0.03 // sd of the log of a healthy node's speed: the lab's best run has 0.035, with task noise
	fullStall    = 0.8  // CPU stall of a full lab worker, whose slots contend
	strayFailure = 1e-3 // assumed: no attempt failed in these recordings

	// hiveHiccups and hiveDrift give Hive's correlations between attempts on one host, as a test checks.
	hiveHiccups  = 0.2
	hiveDrift    = 0.05
	driftSeconds = 300 // for the drift to forget all but 1/e of itself
	hiccupRest   = 20  // seconds between two, at least: closer ones would have been seen as one
)

// Hadoop's and Spark's defaults.
const (
	slowStart      = 0.05
	reduceRampUp   = 0.5
	shuffleShare   = 1.0 / 3 // of a reduce's progress
	maxAttempts    = 4
	blacklistAfter = 3
	blacklistLimit = 0.33 // of the nodes; past it a job ignores its blacklist
	taskTimeout    = 600 * time.Second
	nodeExpiry     = 600 * time.Second
	executorIdle   = time.Minute // until dynamic allocation lets it go

	reportEvery2 = 3 * time.Second
	reportEvery3 = 6 * time.Second
	logGain3     = 0.05        // Hadoop 3 logs progress only on this gain,
	logSilence3  = time.Minute // or after this long

	speculateEvery = time.Second
	speculatePause = 15 * time.Second
)
