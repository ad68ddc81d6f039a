// Package quota holds a cluster to its limits on hosts and jobs. Those that it
// knows go on whatever else comes, so a producer that makes names up harms only newcomers.
package quota

import (
	"fmt"
	"maps"
	"time"

	"github.com/cespare/xxhash/v2"

	"laggard/topics"
)

// Names are forgotten after so many steps of arrival time without a record.
const (
	step                = 10 * time.Minute
	hostSteps, jobSteps = 24 * 6, 6
)

// Quota counts a cluster's names. Its zero value is ready for use.
type Quota struct {
	Workers roll  `cbor:"1,keyasint,omitempty"`
	Sampled roll  `cbor:"2,keyasint,omitempty"`
	Jobs    roll  `cbor:"3,keyasint,omitempty"`
	Step    int64 `cbor:"4,keyasint"`
}

// roll has the step in which each name was last heard, by its hash.
type roll map[uint64]int64

func (r *roll) fits(name uint64, most int) bool {
	_, known := (*r)[name]
	return known || len(*r) < most
}

func (r *roll) enter(name uint64, step int64) {
	if *r == nil {
		*r = roll{}
	}
	(*r)[name] = step
}

func (r *roll) forget(before int64) {
	maps.DeleteFunc(*r, func(_ uint64, heard int64) bool { return heard < before })
}

// Advance moves on to an arrival time, and never back.
func (q *Quota) Advance(arrived time.Time) {
	now := arrived.Unix() / int64(step.Seconds())
	if now <= q.Step {
		return
	}
	q.Step = now
	q.Workers.forget(now - hostSteps)
	q.Sampled.forget(now - hostSteps)
	q.Jobs.forget(now - jobSteps)
}

// AdmitEvent counts an event's names, or says which limit it would pass.
func (q *Quota) AdmitEvent(e *topics.TaskEvent) error {
	job := xxhash.Sum64String(e.Source)*31 + xxhash.Sum64String(e.Job)
	if !q.Jobs.fits(job, topics.MaxJobs) {
		return fmt.Errorf("its job is new, and %d others were heard of in the last hour: that is the limit, so split the cluster under two names", topics.MaxJobs)
	}
	for _, host := range [...]string{e.Host, e.FetchFrom} {
		if err := q.admit(&q.Workers, host); err != nil {
			return err
		}
	}
	q.Jobs.enter(job, q.Step)
	return nil
}

// AdmitSample counts a sample's host, or says that it would pass the limit.
func (q *Quota) AdmitSample(host string) error { return q.admit(&q.Sampled, host) }

func (q *Quota) admit(hosts *roll, host string) error {
	if host == "" {
		return nil
	}
	name := xxhash.Sum64String(host)
	if !hosts.fits(name, topics.MaxHosts) {
		return fmt.Errorf("host %.40q is new, and %d others were heard of in the last day: that is the limit, so split the cluster under two names", host, topics.MaxHosts)
	}
	hosts.enter(name, q.Step)
	return nil
}
