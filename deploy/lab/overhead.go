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
	if _, err := l.timeJob(ctx, wordCount, true, p); err != nil { // fills the workers' page caches
		return err
	}
	table := "| Job | Without | With | Change within a pair |\n|---|---|---|---|\n"
	for _, job := range []string{wordCount, teraSort, grep} {
		seconds := map[bool][]float64{}
		for pair := range overheadPairs {
			for _, shipping := range []bool{pair%2 == 0, pair%2 != 0} {
				took, err := l.timeJob(ctx, job, shipping, p)
				if err != nil {
					return err
				}
				slog.Info("timed", "job", job, "shippers", shipping, "seconds", took.Seconds())
				seconds[shipping] = append(seconds[shipping], took.Seconds())
			}
		}
		table += overheadRow(job, seconds[false], seconds[true])
	}
	fmt.Print(table)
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
