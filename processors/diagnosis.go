package processors

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"laggard/internal/bus"
	"laggard/processors/diagnose"
	"laggard/processors/shell"
	"laggard/topics"
)

// RunDiagnosis publishes incidents until ctx ends.
func RunDiagnosis(ctx context.Context, cfg diagnose.Config, cluster topics.Cluster, b *bus.Bus, reg prometheus.Registerer, log *slog.Logger) error {
	return shell.Processor[diagnosisState]{
		Cluster: cluster, Input: cluster.Diagnosis(), Outputs: []string{cluster.Incidents()},
		Start: func(s diagnosisState) shell.Machine[diagnosisState] { return newDiagnosis(s, cfg, cluster, log) },
	}.Run(ctx, b, log)
}

type diagnosisState struct {
	Diagnoser diagnose.Diagnoser
	Waiting   []topics.Round // for samples, in order
	Newest    time.Time      // the end of the last window received
	Beat      time.Time
}

type diagnosis struct {
	diagnosisState
	cfg diagnose.Config
	log *slog.Logger
}

func newDiagnosis(s diagnosisState, cfg diagnose.Config, cluster topics.Cluster, log *slog.Logger) *diagnosis {
	s.Diagnoser.Cluster = cluster
	return &diagnosis{s, cfg, log}
}

func (d *diagnosis) State() diagnosisState { return d.diagnosisState }

func (d *diagnosis) Step(batch topics.Batch, out shell.Output) error {
	if batch.Load == nil {
		return nil
	}
	for i := range batch.Load.Samples {
		d.Diagnoser.Observe(&batch.Load.Samples[i], batch.Mark.Through)
	}
	round := batch.Load.Round
	// Detection repeats rounds when it starts again from a checkpoint.
	if round != nil && round.End.After(d.Newest) {
		d.Waiting, d.Newest = append(d.Waiting, *round), round.End
	}
	if round != nil && round.Beat.After(d.Beat) {
		d.Beat = round.Beat
	}
	if err := d.diagnoseReady(out); err != nil {
		return err
	}
	if round != nil && !round.Judged.IsZero() && len(d.Waiting) == 0 {
		d.Diagnoser.Expire(round.Judged)
	}
	return nil
}

func (d *diagnosis) diagnoseReady(out shell.Output) error {
	for len(d.Waiting) > 0 {
		round := d.Waiting[0]
		if d.Beat.Sub(round.Beat) < d.cfg.SampleWait && !d.Diagnoser.Ready(round.End, round.Verdicts) {
			return nil
		}
		d.Waiting = slices.Delete(d.Waiting, 0, 1)
		for _, incident := range d.Diagnoser.Diagnose(round.End, round.Verdicts) {
			if err := emit(out, d.Diagnoser.Cluster.Incidents(), incident); err != nil {
				return err
			}
			// An incident's revisions must not pass one another.
			if err := out.Flush(); err != nil {
				return err
			}
			out.SaveSoon()
			d.log.Info("incident "+string(incident.Change), "host", incident.Host, "kind", incident.Kind, "cause", incident.Cause, "reason", incident.Reason, "id", incident.ID)
		}
	}
	return nil
}
