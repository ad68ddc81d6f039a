package eval

import (
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"laggard/test/eval/rivals"
)

// Options choose what to evaluate.
type Options struct {
	Tuning                 bool // score the tuning split, and leave the other unseen
	Sets                   []Set
	Default, Paper, Rivals bool
	Scale                  float64 // of the simulation; 1 is in full
	Scenario               string  // only this one, if set
	Verbose                bool    // list the first rule's mistakes, and its score in each scenario

	Corpus     string // holds lab/ and flowbench/; may be empty
	Recordings string // the project's own lab runs
}

// result is every rule's score on one run.
type result struct {
	run
	detectors []tally // empty for a run that only serves to tune the rivals
	rivals    []tally
	mistakes  []mistake // the first detector's
}

// evaluation is the rules, and their results.
type evaluation struct {
	Options
	detectors []detector
	rivals    []rivals.Rule
	results   []result
}

func newEvaluation(o Options) *evaluation {
	e := &evaluation{Options: o, detectors: detectors(o.Default, o.Paper)}
	if o.Rivals {
		e.rivals = rivals.Rules()
	}
	return e
}

// Evaluate scores the chosen rules and writes Markdown to out.
func Evaluate(o Options, out io.Writer) error {
	e := newEvaluation(o)
	runs, err := e.runs()
	if err != nil {
		return err
	}
	if len(runs) == 0 {
		return fmt.Errorf("the sets %v have no such runs: check the scenario's name, the corpus and the recordings", o.Sets)
	}
	if err := e.scoreAll(runs); err != nil {
		return err
	}
	_, err = io.WriteString(out, e.report())
	return err
}

// Inspect describes one simulated run and scores it, with every mistake listed.
// If dir is set, it writes the run's logs and samples there instead of scoring.
func Inspect(o Options, seed uint64, nodes int, dir string, out io.Writer) error {
	r, scenario, err := named(o.Scenario, seed, nodes)
	if err != nil {
		return err
	}
	var p page
	t := r.truth()
	p.text("Cluster: %+v", scenario.Cluster)
	p.text("Work: %+v. A healthy map takes %v.", scenario.Work, t.taskLength)
	for _, f := range t.faults {
		p.text("Fault: %s from %s, %s.", f.host, clock(f.from), f.about)
	}
	if dir != "" {
		_, err = scenario.Write(dir)
	} else {
		o.Tuning, o.Verbose = r.tuning, true
		e := newEvaluation(o)
		if err = e.scoreAll([]run{r}); err == nil {
			e.scores(&p, group{title: r.scenario + " " + r.name, set: r.set})
			e.mistakes(&p)
		}
	}
	if err == nil {
		_, err = io.WriteString(out, p.String())
	}
	return err
}

func (e *evaluation) runs() ([]run, error) {
	var runs []run
	for _, set := range e.Sets {
		more, err := e.runsOf(set)
		if err != nil {
			return nil, err
		}
		runs = append(runs, more...)
	}
	return slices.DeleteFunc(runs, func(r run) bool {
		return e.Scenario != "" && r.scenario != e.Scenario || !e.shows(r) && (!r.tuning || !e.Rivals)
	}), nil
}

// shows reports whether r's scores are printed. The lab has so few runs that the
// report gives them all as well as its own half.
func (e *evaluation) shows(r run) bool { return r.tuning == e.Tuning || r.set == Lab && !e.Tuning }

func (e *evaluation) runsOf(set Set) ([]run, error) {
	switch set {
	case Faults:
		return append(faultRuns(e.Scale, true), faultRuns(e.Scale, false)...), nil
	case Traps:
		return trapRuns(e.Scale, e.Tuning), nil
	case FlowBench:
		if e.Corpus == "" {
			return nil, nil
		}
		return flowBenchRuns(filepath.Join(e.Corpus, "flowbench"))
	case Lab:
		own, err := labRuns("recordings", e.Recordings)
		if err != nil || e.Corpus == "" {
			return own, err
		}
		more, err := labRuns("corpus", filepath.Join(e.Corpus, "lab"))
		return append(own, more...), err
	}
	return nil, fmt.Errorf("no set is called %q: choose from %s, %s, %s and %s", set, Lab, Faults, Traps, FlowBench)
}

func (e *evaluation) scoreAll(runs []run) error {
	e.results = make([]result, len(runs))
	var work errgroup.Group
	work.SetLimit(runtime.GOMAXPROCS(0))
	for i, r := range runs {
		work.Go(func() (err error) {
			if e.results[i], err = e.scoreRun(r); err != nil {
				return fmt.Errorf("%s %s %s: %w", r.set, r.scenario, r.name, err)
			}
			return nil
		})
	}
	return work.Wait()
}

func (e *evaluation) scoreRun(r run) (result, error) {
	res, tr := result{run: r}, r.truth()
	for i, d := range e.detectors {
		if !e.shows(r) {
			break
		}
		alarms, err := d.alarms(r)
		if err != nil {
			return res, err
		}
		t, mistakes := score(tr, alarms)
		if res.detectors = append(res.detectors, t); i == 0 && e.Verbose {
			res.mistakes = mistakes
		}
	}
	if len(e.rivals) == 0 {
		return res, nil
	}
	raised, err := rivals.Run(e.rivals, r.events)
	for _, spells := range raised {
		alarms := make([]alarm, len(spells))
		for i, s := range spells {
			alarms[i] = alarm{host: s.Host, from: s.From, until: s.Until}
		}
		t, _ := score(tr, alarms)
		res.rivals = append(res.rivals, t)
	}
	return res, err
}
