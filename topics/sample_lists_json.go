package topics

import (
	"cmp"
	"fmt"
)

type diskFields struct {
	Name       string `json:"name,omitzero"`
	Busy       gauge  `json:"busy,omitzero"`
	WaitMillis gauge  `json:"wait_ms,omitzero"`
	ReadRate   gauge  `json:"read_rate,omitzero"`
	WriteRate  gauge  `json:"write_rate,omitzero"`
}

func (d Disk) fields() diskFields {
	return diskFields{d.Name, gauge(d.Busy), gauge(d.WaitMillis), gauge(d.ReadRate), gauge(d.WriteRate)}
}

func (f diskFields) disk() Disk {
	return Disk{Name: f.Name, Busy: Gauge(f.Busy), WaitMillis: Gauge(f.WaitMillis), ReadRate: Gauge(f.ReadRate), WriteRate: Gauge(f.WriteRate)}
}

func (d Disk) check() error { return checkName("name", d.Name) }

type linkFields struct {
	Name      string `json:"name,omitzero"`
	SpeedMbps gauge  `json:"speed_mbps,omitzero"`
	InRate    gauge  `json:"in_rate,omitzero"`
	OutRate   gauge  `json:"out_rate,omitzero"`
	ErrorRate gauge  `json:"error_rate,omitzero"`
}

func (l Link) fields() linkFields {
	return linkFields{l.Name, gauge(l.SpeedMbps), gauge(l.InRate), gauge(l.OutRate), gauge(l.ErrorRate)}
}

func (f linkFields) link() Link {
	return Link{Name: f.Name, SpeedMbps: Gauge(f.SpeedMbps), InRate: Gauge(f.InRate), OutRate: Gauge(f.OutRate), ErrorRate: Gauge(f.ErrorRate)}
}

func (l Link) check() error { return checkName("name", l.Name) }

type processFields struct {
	Name      string `json:"name"`
	PID       int    `json:"pid,omitzero"`
	User      string `json:"user,omitzero"`
	Container string `json:"container,omitzero"`
	CPU       gauge  `json:"cpu,omitzero"`
	Memory    gauge  `json:"memory,omitzero"`
	IORate    gauge  `json:"io_rate,omitzero"`
}

func (p Process) fields() processFields {
	return processFields{p.Name, p.PID, p.User, p.Container, gauge(p.CPU), gauge(p.Memory), gauge(p.IORate)}
}

func (f processFields) process() Process {
	return Process{Name: f.Name, PID: f.PID, User: f.User, Container: f.Container, CPU: Gauge(f.CPU), Memory: Gauge(f.Memory), IORate: Gauge(f.IORate)}
}

func (p Process) check() error {
	return cmp.Or(checkName("name", p.Name), checkName("user", p.User), checkName("container", p.Container))
}

// convert returns nil for an empty list, which is then left out.
func convert[From, To any](list []From, f func(From) To) []To {
	if len(list) == 0 {
		return nil
	}
	out := make([]To, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}

func checkList[T any](field string, list []T, check func(T) error) error {
	if len(list) > maxListItems {
		return fmt.Errorf("%s has %d items: the limit is %d", field, len(list), maxListItems)
	}
	for i, item := range list {
		if err := check(item); err != nil {
			return fmt.Errorf("%s.%d.%w", field, i, err)
		}
	}
	return nil
}
