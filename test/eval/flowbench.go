package eval

import (
	"path/filepath"
	"strings"
)

// Flow-Bench's kinds of run.
const (
	cpuRuns    = "cpu"
	diskRuns   = "hdd"
	normalRuns = "normal"
)

// flowBenchRuns reads labels.csv and the task tables that it names. The labels
// do not say how far a host was slowed, so every throttled host must be found.
func flowBenchRuns(dir string) ([]run, error) {
	s, err := readSheet(filepath.Join(dir, "labels.csv"))
	if err != nil {
		return nil, err
	}
	var runs []run
	for i, row := range s.rows {
		file, label := s.text(row, "file"), s.text(row, "fault")
		kind, _, _ := strings.Cut(label, "_")
		t := truth{perHost: true}
		for host := range strings.FieldsSeq(s.text(row, "throttled_hosts")) {
			t.faults = append(t.faults, fault{host: host, about: label})
		}
		runs = append(runs, run{
			set: FlowBench, scenario: kind, name: file, tuning: forTuning(i),
			input: input{events: recorded(filepath.Join(dir, "runs", file))}, truth: func() truth { return t },
		})
	}
	return runs, s.err
}
