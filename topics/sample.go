package topics

import (
	"math"
	"time"
)

// Gauge is a figure that a host may be unable to give. Unknown is not zero: a
// kernel without pressure files must not look free of pressure.
type Gauge struct {
	Value float64 `cbor:"1,keyasint"`
	Known bool    `cbor:"2,keyasint"`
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
	Time    time.Time `cbor:"1,keyasint"`
	Cluster Cluster   `cbor:"2,keyasint"`
	Host    string    `cbor:"3,keyasint"`

	Hardware Hardware `cbor:"4,keyasint"`
	CPU      CPU      `cbor:"5,keyasint"`
	Memory   Memory   `cbor:"6,keyasint"`
	IO       IO       `cbor:"7,keyasint"`
	Network  Network  `cbor:"8,keyasint"`
	// Processes are the few that use most, and only while the node is under pressure.
	Processes []Process `cbor:"9,keyasint"`
}

// Key keeps a node's samples in one partition, and so in order.
func (s Sample) Key() string { return s.Host }

// Hardware is what a node has to work with. For a cgroup, that is its limits.
type Hardware struct {
	CPUModel    string  `cbor:"1,keyasint"`
	Cores       float64 `cbor:"2,keyasint"`
	MemoryBytes int64   `cbor:"3,keyasint"`
}

// CPU holds shares of all the node's cores.
type CPU struct {
	Usage     Gauge `cbor:"1,keyasint"`
	CoresUsed Gauge `cbor:"2,keyasint"` // for sources that do not know how many cores there are
	System    Gauge `cbor:"3,keyasint"`
	IOWait    Gauge `cbor:"4,keyasint"`
	Steal     Gauge `cbor:"5,keyasint"`
	MHz       Gauge `cbor:"6,keyasint"` // the current frequency
	Stall     Gauge `cbor:"7,keyasint"` // share of the time in which some task waited for a core
}

// Memory counts as used what the kernel could not hand out without swapping.
type Memory struct {
	Used        Gauge `cbor:"1,keyasint"`
	UsedBytes   Gauge `cbor:"2,keyasint"`
	SwapUsed    Gauge `cbor:"3,keyasint"`
	SwapRate    Gauge `cbor:"4,keyasint"` // bytes swapped in and out
	MajorFaults Gauge `cbor:"5,keyasint"`
	Stall       Gauge `cbor:"6,keyasint"` // share of the time in which some task waited for memory
}

// IO is the node's storage.
type IO struct {
	Disks []Disk `cbor:"1,keyasint"`
	Stall Gauge  `cbor:"2,keyasint"` // share of the time in which some task waited for storage
}

// Disk is one real device: no partition, and no layer above another disk.
type Disk struct {
	Name       string `cbor:"1,keyasint"` // empty for a total over all disks
	Busy       Gauge  `cbor:"2,keyasint"`
	WaitMillis Gauge  `cbor:"3,keyasint"` // mean time of a request, queueing included
	ReadRate   Gauge  `cbor:"4,keyasint"` // bytes
	WriteRate  Gauge  `cbor:"5,keyasint"` // bytes
}

// Network is the node's links and its TCP stack.
type Network struct {
	Links       []Link `cbor:"1,keyasint"`
	Retransmits Gauge  `cbor:"2,keyasint"` // share of the TCP segments sent
}

// Link is one real network interface that is up.
type Link struct {
	Name      string `cbor:"1,keyasint"`
	SpeedMbps Gauge  `cbor:"2,keyasint"`
	InRate    Gauge  `cbor:"3,keyasint"` // bytes
	OutRate   Gauge  `cbor:"4,keyasint"` // bytes
	ErrorRate Gauge  `cbor:"5,keyasint"` // packets damaged, in both directions
}

// Process is a heavy user of a node. Its arguments are never sent, since they
// may hold secrets.
type Process struct {
	Name      string `cbor:"1,keyasint"`
	PID       int    `cbor:"2,keyasint"` // of the busiest, if several are counted together
	User      string `cbor:"3,keyasint"`
	Container string `cbor:"4,keyasint"` // its YARN container; empty outside YARN
	CPU       Gauge  `cbor:"5,keyasint"` // share of the node's cores
	Memory    Gauge  `cbor:"6,keyasint"` // share of the node's memory
	IORate    Gauge  `cbor:"7,keyasint"` // bytes read and written; unknown without the right to look
}

// UnknownContainer is the [Process.Container] of a process that may belong to
// YARN, when the shipper lacks the right to tell.
const UnknownContainer = "unknown"
