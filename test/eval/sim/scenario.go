// Package sim simulates a Hadoop cluster that runs MapReduce or Spark, with faults
// whose truth is known. The same [Scenario] always gives the same run.
package sim

import (
	"time"

	"laggard/topics"
)

// Epoch is when every run begins.
func Epoch() time.Time { return time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC) }

// Scenario is a cluster, its work and its faults.
type Scenario struct {
	Seed uint64
	// Length is for how long jobs are submitted. The run ends with its last job.
	Length      time.Duration
	SampleEvery time.Duration
	// Until, if set, cuts the run off in mid-work, as a live view does.
	Until time.Duration
	// Paired gives each job the same tasks, and each node the same hiccups, whatever the faults, so that two runs can be compared.
	Paired bool

	Cluster Cluster
	Work    Work
	Faults  []Fault
}

// Cluster describes the nodes.
type Cluster struct {
	Nodes, Slots int
	Hadoop2      bool // logs progress every 3 s
	NoPressure   bool // the kernel has no pressure files

	// Contention is how far a node's slots share it. At 1, two tasks each take
	// twice as long as one alone; at 0 they take no longer.
	Contention float64
	// UnequalSlots gives each node half, once or twice Slots. With UnequalCores
	// its hardware is in proportion; without, only its settings differ.
	UnequalSlots, UnequalCores bool

	CPU    float64 // the CPU use of a full node
	Hot    bool    // every node is at 95% CPU, whatever it runs
	Idle   float64 // share of the nodes that get no work
	Churn  float64 // share of the nodes that drain, leave and join again
	Slumps bool    // all nodes slow down together, now and then

	// Hiccups is the share of its time for which a healthy node holds back all its
	// tasks, under a minute at once. With it, its speed also wanders by an sd of Drift.
	Hiccups, Drift float64
	NoisySamples   bool // some hiccups show in them, as do harmless processes

	// The first OldNodes nodes are of another model, which is OldRatio times slower.
	OldNodes int
	OldRatio float64
}

// Work describes the jobs.
type Work struct {
	Format     Format
	Jobs       int     // at once
	Load       float64 // share of the slots that they may fill
	MapSeconds float64 // a typical map on a full, healthy node
	Unlike     float64 // a job's maps, or a Spark stage's tasks, are up to this many times shorter or longer
	Waves      float64 // a typical job fills its share of the slots this many times
	Maps       int     // in every job or stage; 0 draws them from Waves
	Reduces    float64 // per slot of that share
	ReduceMaps float64 // a reduce's length in maps; 0 draws one for each job
	SlowStart  float64 // share of the maps done before reduces start

	Spread float64 // sd of the log of a stage's task sizes; 0 draws one for each stage
	// Neighbours is the correlation of neighbouring partitions' sizes. With it, a node takes them together.
	Neighbours float64

	WholeBlocks bool // every map or Spark task reads one: none is short, and none pulls from other nodes

	Skew      float64 // share of the tasks with 2 to 8 times the data
	Locality  bool    // such maps come in files, and a file's node takes them first
	HeavyTail bool    // task times have a Pareto tail
	Doomed    float64 // share of the jobs that fail wherever they run

	// Crashes are the times at which an AM dies, and its log stops with its attempts still running.
	Crashes []time.Duration

	// These are Spark's.
	WarmUp       float64       // seconds that a new executor keeps its first tasks waiting
	Collecting   float64       // share of the executors that come to spend most of their time on garbage
	ExecutorLife time.Duration // the mean time until one is killed for its memory; zero for never
}

// Kind is the way in which a node goes wrong.
type Kind string

// The kinds of fault.
const (
	Sudden       Kind = "sudden"
	Creeping     Kind = "creeping"                          // reaches its factor over ten minutes
	Intermittent Kind = "intermittent"                      // on and off, for one to three minutes each
	Flapping     Kind = "flapping"                          // on for about three minutes in ten
	OneDisk      Kind = "one disk"                          // slows only the attempts that use one of the four disks
	Tail         Kind = "tail"                              // begins when the first job's last map ends
	Hung         Kind = "hung"                              // takes attempts, which never move
	BlackHole    Kind = "black hole"                        // fails each attempt within seconds
	KeepsRetries Kind = "black hole that keeps its retries" // and its jobs go on without those tasks
	Lost         Kind = "lost"                              // goes silent, and the scheduler gives up on it later
)

// Fault is a fault to inject. A node has at most one.
type Fault struct {
	Node   int
	Kind   Kind
	From   time.Duration
	For    time.Duration // zero if the node never recovers
	Factor float64       // 2 for half speed; zero for the kinds that stop work
	Cause  topics.Cause  // what the samples show
	// SparesBoot leaves a JVM's start-up alone. The rest of an attempt is slowed
	// more, so that the whole is slowed by Factor.
	SparesBoot bool
}

// Truth is a fault as it turned out.
type Truth struct {
	Fault
	Host        string
	Began, Ends time.Time // Ends is zero if the node never recovered
	LastFelt    time.Time // when the last attempt that worked under it ended
	// Attempts counts those that the fault failed, or that worked under it for as
	// long as they would have needed on a healthy node.
	Attempts int
	// Reported is set if some job's log says that the node was lost.
	Reported bool
}

// Outcome is what a run knows and its logs do not tell.
type Outcome struct {
	Faults []Truth
	// HealthyHours sums the time for which nodes were up and free of faults.
	HealthyHours float64
	// TaskLength is the geometric mean of the maps on nodes with no fault.
	TaskLength time.Duration
}
