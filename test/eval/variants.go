package eval

import (
	"laggard/processors/analysis"
	"laggard/topics"
)

// variants are the default with one part taken away, so that each shows what that
// part earns. Each changes its rules, edits the events, or withholds the samples.
func variants() []detector {
	return []detector{
		variant("no samples", func(d *detector) { d.noSamples = true }),
		stripped("no CPU time", func(e *topics.TaskEvent) { e.CPUTime = 0 }),
		stripped("no GC or fetch time", func(e *topics.TaskEvent) { e.GCTime, e.FetchWait = 0, 0 }),
		stripped("no executors", func(e *topics.TaskEvent) { e.Executor = "" }),
		stripped("no input sizes", func(e *topics.TaskEvent) { e.InputBytes = 0 }),
	}
}

func variant(name string, change func(*detector)) detector {
	d := detector{name: name, rules: analysis.DefaultRules()}
	change(&d)
	return d
}

func stripped(name string, edit func(*topics.TaskEvent)) detector {
	return variant(name, func(d *detector) { d.edit = edit })
}
