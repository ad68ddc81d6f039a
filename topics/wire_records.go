package topics

import (
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
)

// The order of these fields is part of batchFormat.

func (w *wire) event(e *TaskEvent) {
	w.time(&e.Time)
	word(w, &e.Cluster)
	word(w, &e.Action)
	word(w, &e.Source)
	word(w, &e.Job)
	word(w, &e.Stage)
	w.text(&e.Task)
	w.text(&e.Attempt)
	w.text(&e.Host)
	w.time(&e.Start)
	w.bool(&e.Reduce)
	w.bool(&e.Waits)
	w.float(&e.Progress)
	integer(w, &e.InputBytes)
	word(w, &e.Reason)
}

func (w *wire) sample(s *Sample) {
	w.time(&s.Time)
	word(w, &s.Cluster)
	w.text(&s.Host)
	w.hardware(&s.Hardware)
	cpu, memory := &s.CPU, &s.Memory
	w.gauges(&cpu.Usage, &cpu.CoresUsed, &cpu.System, &cpu.IOWait, &cpu.Steal, &cpu.MHz, &cpu.Stall)
	w.gauges(&memory.Used, &memory.UsedBytes, &memory.SwapUsed, &memory.SwapRate, &memory.MajorFaults, &memory.Stall)
	w.gauges(&s.IO.Stall, &s.Network.Retransmits)
	list(w, &s.IO.Disks, (*wire).disk)
	list(w, &s.Network.Links, (*wire).link)
	list(w, &s.Processes, (*wire).process)
}

func (w *wire) hardware(h *Hardware) {
	word(w, &h.CPUModel)
	w.float(&h.Cores)
	integer(w, &h.MemoryBytes)
}

func (w *wire) description(d *Description) {
	w.text(&d.Host)
	w.hardware(&d.Hardware)
}

func (w *wire) disk(d *Disk) {
	word(w, &d.Name)
	w.gauges(&d.Busy, &d.WaitMillis, &d.ReadRate, &d.WriteRate)
}

func (w *wire) link(l *Link) {
	word(w, &l.Name)
	w.gauges(&l.SpeedMbps, &l.InRate, &l.OutRate, &l.ErrorRate)
}

func (w *wire) process(p *Process) {
	word(w, &p.Name)
	integer(w, &p.PID)
	word(w, &p.User)
	w.text(&p.Container)
	w.gauges(&p.CPU, &p.Memory, &p.IORate)
}

// PackEvents returns events in the private binary form, compressed.
func PackEvents(events []TaskEvent) []byte { return pack(events, (*wire).event) }

// UnpackEvents reads what [PackEvents] wrote.
func UnpackEvents(data []byte) ([]TaskEvent, error) { return unpack(data, (*wire).event) }

// PackSamples returns samples in the private binary form, compressed.
func PackSamples(samples []Sample) []byte { return pack(samples, (*wire).sample) }

// UnpackSamples reads what [PackSamples] wrote.
func UnpackSamples(data []byte) ([]Sample, error) { return unpack(data, (*wire).sample) }

// scratch is memory that packing needs only for a moment.
type scratch struct{ plain, packed []byte }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func pack[R any](records []R, each func(*wire, *R)) []byte {
	s, _ := scratches.Get().(*scratch)
	defer scratches.Put(s)
	w := writing(s.plain[:0])
	list(w, &records, each)
	s.plain, s.packed = w.data, s2.Encode(s.packed[:cap(s.packed)], w.data)
	return slices.Clone(s.packed)
}

func unpack[R any](data []byte, each func(*wire, *R)) (records []R, err error) {
	s, _ := scratches.Get().(*scratch)
	defer scratches.Put(s)
	if s.plain, err = s2.Decode(s.plain, data); err != nil {
		return nil, err
	}
	w := reading(s.plain)
	list(w, &records, each)
	return records, w.err
}
