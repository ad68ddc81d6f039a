package topics

import (
	"fmt"
	"strings"
)

// Work is what a faulty node's latest attempts say of it, beyond how long they took.
type Work struct {
	Host string `cbor:"1,keyasint"`
	// Jobs are those that it has started attempts of, the latest first.
	Jobs []string `cbor:"2,keyasint"`
	// Own is the mean of its long attempts, and Peers that of their like on other nodes.
	// Both are zero if too few attempts tell where their time went.
	Own   Effort `cbor:"3,keyasint"`
	Peers Effort `cbor:"4,keyasint"`
}

// Effort is what an attempt took. Times are in seconds.
type Effort struct {
	Elapsed      float64 `cbor:"1,keyasint"`
	CPU          float64 `cbor:"2,keyasint,omitempty"`
	GC           float64 `cbor:"3,keyasint,omitempty"`
	FetchWait    float64 `cbor:"4,keyasint,omitempty"`
	InputBytes   float64 `cbor:"5,keyasint,omitempty"`
	SpilledBytes float64 `cbor:"6,keyasint,omitempty"`
}

// Plus returns e with so many times another added.
func (e Effort) Plus(times float64, other Effort) Effort {
	return Effort{
		e.Elapsed + times*other.Elapsed, e.CPU + times*other.CPU, e.GC + times*other.GC, e.FetchWait + times*other.FetchWait,
		e.InputBytes + times*other.InputBytes, e.SpilledBytes + times*other.SpilledBytes,
	}
}

// Application is a job as YARN describes it.
type Application struct {
	ID    string `cbor:"1,keyasint" json:"id"`
	Name  string `cbor:"2,keyasint" json:"name"`
	User  string `cbor:"3,keyasint" json:"user"`
	Queue string `cbor:"4,keyasint" json:"queue"`
}

// ListApplications spells them for people.
func ListApplications(all []Application) string {
	words := make([]string, len(all))
	for i, a := range all {
		words[i] = fmt.Sprintf("%s (%s, user %s, queue %s)", a.Name, a.ID, a.User, a.Queue)
	}
	return strings.Join(words, "; ")
}
