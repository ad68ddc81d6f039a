package diagnose

import "time"

// The constants of the diagnosis, but for each signal's unit and weight, which are in meanings and resources.
const (
	// lookback is how far before a verdict its samples reach.
	lookback = 30 * time.Second
	// baselineLooks is how many lookbacks a baseline averages: an hour at work.
	baselineLooks = 120
	// mostPeers is how many peers a node is compared with: those nearest in load.
	mostPeers = 20
	// likeLoad is the share of a node's attempts that a peer must run to be under like load.
	likeLoad = 0.75
	// clockedUp is the CPU use from which a low frequency is not the governor saving power.
	clockedUp = 0.25
	// trifle is the share of a resource's unit below which a baseline does not remember a process.
	trifle = 0.25
	// insiderExcess is how many times its peers' use one of Hadoop's own processes must take to be named.
	insiderExcess = 3

	// confirmWindows is the support at which a cause is confirmed. It is longer than a burst of spills.
	confirmWindows = 36
	// directSupport is what a window adds to the support of a cause that ordinary work
	// cannot mimic. One odd sample stays in six lookbacks, and must not confirm a cause.
	directSupport = 5

	// notableChange is the factor by which two slowdowns must differ to be told apart.
	notableChange = 1.1
	// recovering is the factor by which a verdict must fall below a slowdown to be left out of it.
	recovering = 1.25
)
