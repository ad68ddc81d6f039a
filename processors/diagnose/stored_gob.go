package diagnose

import (
	"time"

	"laggard/topics"
)

// Gob is a diagnoser in a checkpoint of format 1 or 2. gob goes by the names of
// fields and the lengths of arrays, so these types are frozen.
type Gob struct {
	Cluster topics.Cluster
	Hosts   map[string]gobHistory
	Open    map[string][]gobOpen
	Spent   map[string]gobCharge
	Judged  time.Time
}

type gobHistory struct{ Buckets []gobBucket }

type gobBucket struct {
	End, Arrived, Last int64
	Sum                [19]float32
	Seconds            [19]uint8
	Devices            []gobDevice
	Processes          []topics.Process
}

type gobDevice struct {
	Signal int
	Name   string
}

type gobOpen struct {
	Told     topics.Incident
	Charge   gobCharge
	Evidence map[topics.Cause]float64
	Words    string
	Blind    bool
	Leading  int
}

type gobCharge struct {
	State    topics.State
	Score    float64
	Failures int
}

// Diagnoser returns a diagnoser that carries on from g.
func (g Gob) Diagnoser() Diagnoser {
	return storedDiagnoser{
		Cluster: g.Cluster, Judged: g.Judged, Spent: eachValue(g.Spent, gobCharge.stored),
		Hosts: eachValue(g.Hosts, func(h gobHistory) []storedBucket { return each(h.Buckets, gobBucket.stored) }),
		Open:  eachValue(g.Open, func(all []gobOpen) []storedOpen { return each(all, gobOpen.stored) }),
	}.working()
}

func (g gobBucket) stored() storedBucket {
	return storedBucket{
		End: g.End, Arrived: g.Arrived, Sum: g.Sum[:], Seconds: g.Seconds[:], Last: g.Last, Processes: g.Processes,
		Devices: each(g.Devices, func(d gobDevice) storedDevice { return storedDevice(d) }),
	}
}

func (g gobOpen) stored() storedOpen {
	return storedOpen{Told: g.Told, Charge: g.Charge.stored(), Evidence: g.Evidence, Words: g.Words, Blind: g.Blind, Leading: g.Leading}
}

func (g gobCharge) stored() storedCharge { return storedCharge(g) }
