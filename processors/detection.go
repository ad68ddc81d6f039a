// Package processors joins the pure rules to Kafka. The intake feeds two goka
// processors: detection, which closes windows and judges nodes, and diagnosis,
// which finds causes and keeps incidents.
package processors

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"laggard/internal/bus"
	"laggard/processors/detect"
	"laggard/processors/shell"
	"laggard/processors/window"
	"laggard/topics"
)

// roundEvery is how often diagnosis hears from detection when no window closes.
// Its own waits run on that clock.
const roundEvery = time.Second

// RunDetection publishes verdicts until ctx ends.
func RunDetection(ctx context.Context, rules detect.Config, waits window.Config, cluster topics.Cluster, b *bus.Bus, reg prometheus.Registerer, log *slog.Logger) error {
	return shell.Processor[detectionState]{
		Cluster: cluster, Input: cluster.Detection(), Outputs: []string{cluster.Verdicts(), cluster.Diagnosis()},
		Start: func(s detectionState) shell.Machine[detectionState] {
			return newDetection(s, rules, waits, cluster, log)
		},
	}.Run(ctx, b, log)
}

type detectionState struct {
	Watermark window.Watermark
	Queue     window.Queue
	Detector  detect.Snapshot
	LastRound time.Time // its beat
	Late      int64     // events that came after their window had closed, in all
}

type detection struct {
	detectionState
	detector *detect.Detector
	waits    window.Config
	cluster  topics.Cluster
	log      *slog.Logger
	warned   time.Time
}

func newDetection(s detectionState, rules detect.Config, waits window.Config, cluster topics.Cluster, log *slog.Logger) *detection {
	return &detection{detectionState: s, detector: detect.Restore(rules, s.Detector), waits: waits, cluster: cluster, log: log}
}

func (d *detection) State() detectionState {
	s := d.detectionState
	s.Detector = d.detector.Snapshot()
	return s
}

func (d *detection) Step(batch topics.Batch, out shell.Output) error {
	if batch.Mark.Topic == "" {
		return nil
	}
	d.take(batch)
	beat := d.Watermark.Beat(d.cluster.Tasks(), d.cluster.Samples())
	if beat.IsZero() {
		return nil
	}
	for w := range d.Queue.Close(d.Watermark.Advance(d.waits, beat)) {
		verdicts := d.detector.Judge(w.End, w.Events)
		for i := range verdicts {
			verdicts[i].Cluster = d.cluster
			if err := emit(out, d.cluster.Verdicts(), &verdicts[i]); err != nil {
				return err
			}
		}
		if err := d.tell(out, topics.Round{End: w.End, Verdicts: verdicts, Beat: beat}); err != nil {
			return err
		}
	}
	if beat.Sub(d.LastRound) < roundEvery {
		return nil
	}
	d.LastRound = beat
	return d.tell(out, topics.Round{Beat: beat, Judged: beat.Add(-d.waits.LongestWait - 2*topics.Window)})
}

func (d *detection) take(batch topics.Batch) {
	if batch.Load == nil {
		d.Watermark.Observe(d.waits, batch.Mark, nil)
		return
	}
	d.Watermark.Observe(d.waits, batch.Mark, batch.Load.Events)
	for host, hardware := range batch.Load.Hardware {
		d.detector.Describe(host, hardware)
	}
	for _, e := range batch.Load.Events {
		if d.Queue.Add(e) || e.Action == topics.Heartbeat {
			continue
		}
		d.detector.Late(e)
		d.Late++
		if batch.Mark.Through.Sub(d.warned) > time.Minute {
			d.warned = batch.Mark.Through
			d.log.Warn("task events came after their window had closed; they are stored but not judged",
				"source", e.Source, "behind", d.Queue.Closed.Sub(e.Time).Round(time.Second).String(), "late_in_all", d.Late)
		}
	}
}

// tell sends diagnosis a round, once the one before is safely there.
func (d *detection) tell(out shell.Output, round topics.Round) error {
	value, err := topics.Batch{Load: &topics.Load{Round: &round}}.Encode()
	if err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	out.Emit(d.cluster.Diagnosis(), string(d.cluster), value)
	return nil
}

func emit(out shell.Output, topic string, record topics.Record) error {
	value, err := record.Encode()
	if err == nil {
		out.Emit(topic, record.Key(), value)
	}
	return err
}
