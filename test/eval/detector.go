package eval

import (
	"laggard/processors/analysis"
	"laggard/processors/detect"
	"laggard/topics"
)

// detector is one of Laggard's own rules.
type detector struct {
	name  string
	rules analysis.Rules
}

const defaultName = "default"

func detectors(withDefault, withPaper bool) []detector {
	var all []detector
	if withDefault {
		all = append(all, detector{defaultName, analysis.DefaultRules()})
	}
	if withPaper {
		sample := analysis.DefaultRules()
		sample.Detection.Method = topics.Paper
		population, standard := sample, sample
		sample.Detection.PaperScore = detect.SampleSD
		population.Detection.PaperScore = detect.PopulationSD
		standard.Detection.PaperScore = detect.StandardError
		all = append(all,
			detector{"paper, sample sd", sample}, detector{"paper, population sd", population}, detector{"paper, standard error", standard})
	}
	return all
}

func (d detector) alarms(r run) ([]alarm, error) {
	report, err := analysis.Run(d.rules, r.events, r.samples)
	alarms := make([]alarm, len(report.Incidents))
	for i, in := range report.Incidents {
		alarms[i] = alarm{host: in.Host, from: in.DetectedAt, until: in.ResolvedAt, cause: in.Cause, reason: string(in.Kind) + ": " + in.Reason}
	}
	return alarms, err
}
