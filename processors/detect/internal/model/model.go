// Package model holds what the parts of the default method share: its
// constants, and the records that pass from a job to a node.
package model

// Model is every tuning constant of the default method. Times are in seconds,
// and spreads are standard deviations of log time.
type Model struct {
	// Tracking attempts.

	FetchStart float64 // how long an attempt that waits for input still loads its node
	Silence    float64 // the longest that a working attempt goes unmentioned in a log of progress
	WarmUp     float64 // the most that a new executor adds to its first attempts

	// Comparing within a job.

	Peers       int     // the most waves on each side of a wave, in time, that it is compared with
	NearPeers   int     // those of them that count however far away they began
	Quantile    float64 // the least share of its peers that is taken to be sound
	FirstSpread float64 // a stage's spread, until its attempts show it
	SpreadWaves float64 // how many waves that guess weighs
	Luck        float64 // the spread of one and the same task, which no stage's is below
	SkewRate    float64 // the least share of attempts that are long because they have more data
	FailureRate float64 // the share of attempts that fail even on a sound cluster

	// Testing a node.

	Hiccup        float64 // the spread of a sound node's speed from moment to moment
	HiccupSeconds float64 // how long a hiccup lasts
	Standing      float64 // the lasting spread between sound nodes of one class
	ClassStanding float64 // the spread, from job to job, of the ratio between two classes
	FalseAlarms   float64 // in an hour, on a sound cluster of any size, if the spreads were all as wide as this
	StandsOut     float64 // how many times its peers' level a signal in the samples must be
	StrainOdds    float64 // by how much that makes a fault likelier, for each hiccup's length but the first; calm samples make it less likely by as much
	Suspicion     float64 // the score that makes a node suspect
	Recovery      float64 // the score by which a node must have improved on its fault
	Fresh         float64 // how long evidence supports "healthy"
	Relapse       float64 // a fault that is back within this time is the same fault
}

// Default returns the model that every published figure was measured with.
func Default() Model {
	return Model{
		FetchStart: 15, Silence: 90, WarmUp: 60,

		Peers: 20, NearPeers: 4, Quantile: 0.25, FirstSpread: 0.5, SpreadWaves: 3, Luck: 0.05, SkewRate: 0.0025, FailureRate: 0.003,

		Hiccup: 0.3, HiccupSeconds: 30, Standing: 0.04, ClassStanding: 0.15, FalseAlarms: 0.02,
		StandsOut: 4, StrainOdds: 8, Suspicion: 2.3, Recovery: 3, Fresh: 3600, Relapse: 3600,
	}
}
