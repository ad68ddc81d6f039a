package main

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"gonum.org/v1/gonum/stat"
)

const overheadPairs = 3

// measureOverhead times each job with and without shippers. Which comes first
// alternates, so that a cluster that is still warming up favours neither.
func (l lab) measureOverhead(ctx context.Context, _ run, p *pipeline) error {
	if err := l.loadInput(ctx, shortInput); err != nil {
		return err
	}
	jobs := []string{wordCount, teraSort, grep}
	seconds := map[bool]map[string][]float64{false: {}, true: {}}
	for pair := range overheadPairs * len(jobs) {
		job := jobs[pair%len(jobs)]
		for _, shipping := range []bool{pair%2 == 0, pair%2 != 0} {
			took, err := l.timeJob(ctx, job, shipping, p)
			if err != nil {
				return err
			}
			slog.Info("timed", "job", job, "shippers", shipping, "seconds", took.Seconds())
			seconds[shipping][job] = append(seconds[shipping][job], took.Seconds())
		}
	}
	fmt.Print("| Job | Without | With | Change within a pair |\n|---|---|---|---|\n")
	for _, job := range jobs {
		fmt.Print(overheadRow(job, seconds[false][job], seconds[true][job]))
	}
	return l.setShipping(ctx, p, true)
}

func (l lab) timeJob(ctx context.Context, job string, shipping bool, p *pipeline) (time.Duration, error) {
	if err := l.setShipping(ctx, p, shipping); err != nil {
		return 0, err
	}
	if err := l.removeOutput(ctx); err != nil {
		return 0, err
	}
	began := time.Now()
	err := l.do(ctx, "job", l.jobCommand(run{job: job, late: true, passes: 1}, shortInput)...)
	return time.Since(began).Round(time.Millisecond), err
}

func (l lab) setShipping(ctx context.Context, p *pipeline, on bool) error {
	switch {
	case !on:
		return p.stopShippers(ctx)
	case p.shippers == nil:
		return l.startShippers(ctx, p)
	}
	return nil
}

// overheadRow gives each figure as its mean and standard deviation.
func overheadRow(job string, without, with []float64) string {
	change := make([]float64, len(with))
	for i := range with {
		change[i] = 100 * (with[i]/without[i] - 1)
	}
	cell := func(format string, values []float64) string {
		mean, deviation := stat.MeanStdDev(values, nil)
		return fmt.Sprintf(format, mean, deviation)
	}
	return fmt.Sprintf("| %s | %s | %s | %s |\n", job, cell("%.1f ± %.1f s", without), cell("%.1f ± %.1f s", with), cell("%+.1f ± %.1f %%", change))
}
