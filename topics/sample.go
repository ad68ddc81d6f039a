package topics

import (
	"math"
	"time"
)

// Gauge is a figure that a host may be unable to give. Unknown is not zero: a
// kernel without pressure files must not look free of pressure.
type Gauge struct {
	Value float64
	Known bool
}

// Known returns a gauge that reads v.
func Known(v float64) Gauge { return Gauge{Value: v, Known: true} }

// Measured is [Known], without the digits that are only noise. They would be a
// quarter of a sample's bytes. It keeps five, and a larger number's whole part.
func Measured(v float64) Gauge {
	if !(v > 1e-12) {
		return Known(v)
	}
	scale := math.Pow10(max(4-int(math.Floor(math.Log10(v))), 0))
	return Known(math.Round(v*scale) / scale)
}

// Sample is a node's use of its resources over the interval that ends at Time.
// Shares run from 0 to 1, and rates are per second.
type Sample struct {
	Time    time.Time
	Cluster Cluster
	Host    string

	Hardware Hardware
	CPU      CPU
	Memory   Memory
	IO       IO
	Network  Network
	// Processes are the few that use most, and only while the node is under pressure.
	Processes []Process
}

// Key keeps a node's samples in one partition, and so in order.
func (s Sample) Key() string { return s.Host }

// Hardware is what a node has to work with. For a cgroup, that is its limits.
type Hardware struct {
	CPUModel    string
	Cores       float64
	MemoryBytes int64
}

// CPU holds shares of all the node's cores.
type CPU struct {
	Usage     Gauge
	CoresUsed Gauge // for sources that do not know how many cores there are
	System    Gauge
	IOWait    Gauge
	Steal     Gauge
	MHz       Gauge // the current frequency
	Stall     Gauge // share of the time in which some task waited for a core
}

// Memory counts as used what the kernel could not hand out without swapping.
type Memory struct {
	Used        Gauge
	UsedBytes   Gauge
	SwapUsed    Gauge
	SwapRate    Gauge // bytes swapped in and out
	MajorFaults Gauge
	Stall       Gauge // share of the time in which some task waited for memory
}

// IO is the node's storage.
type IO struct {
	Disks []Disk
	Stall Gauge // share of the time in which some task waited for storage
}

// Disk is one real device: no partition, and no layer above another disk.
type Disk struct {
	Name       string // empty for a total over all disks
	Busy       Gauge
	WaitMillis Gauge // mean time of a request, queueing included
	ReadRate   Gauge // bytes
	WriteRate  Gauge // bytes
}

// Network is the node's links and its TCP stack.
type Network struct {
	Links       []Link
	Retransmits Gauge // share of the TCP segments sent
}

// Link is one real network interface that is up.
type Link struct {
	Name      string
	SpeedMbps Gauge
	InRate    Gauge // bytes
	OutRate   Gauge // bytes
	ErrorRate Gauge // packets damaged, in both directions
}

// Process is a heavy user of a node. Its arguments are never read, since they
// may hold secrets.
type Process struct {
	Name      string
	PID       int // of the busiest, if several are counted together
	User      string
	Container string // its YARN container; empty outside YARN
	CPU       Gauge  // share of the node's cores
	Memory    Gauge  // share of the node's memory
	IORate    Gauge  // bytes read and written; unknown without the right to look
}

// UnknownContainer is the [Process.Container] of a process that may belong to
// YARN, when the shipper lacks the right to tell.
const UnknownContainer = "unknown"
