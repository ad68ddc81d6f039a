package analysis

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/processors/explain"
)

const lab = "../../test/lab/recordings/"

// found lists the kinds of finding in the most delayed job, and the hosts that it blames.
func found(report Report) (kinds []explain.Kind, hosts []string) {
	job := report.Answers.Jobs[0]
	for _, s := range job.Stages {
		for _, f := range s.Findings {
			kinds, hosts = append(kinds, f.Kind), append(hosts, f.Hosts...)
		}
	}
	for _, n := range job.Nodes {
		hosts = append(hosts, n.Host)
	}
	return kinds, hosts
}

func TestTheLabsJobsGetTheAnswerThatWasPlanted(t *testing.T) {
	for log, want := range map[string]struct {
		answer explain.Answer
		kind   explain.Kind
		host   string
	}{
		"logs/03.log.gz":         {explain.Node, explain.FaultyNode, "worker3"},
		"logs/04.log.gz":         {explain.Nothing, "", ""},
		"spark/logs/01.jsonl.gz": {explain.Application, explain.HeavyInput, ""}, // warm-up costs more than the skew
		"spark/logs/06.jsonl.gz": {explain.Node, explain.FaultyNode, "worker3"},
	} {
		report := analyze(t, lab+log)
		kinds, hosts := found(report)
		assert.Equal(t, want.answer, report.Answers.Jobs[0].Answer, log)
		if want.kind == "" {
			assert.Empty(t, kinds, log)
		} else {
			assert.Contains(t, kinds, want.kind, log)
		}
		assert.Subset(t, []string{want.host}, hosts, log)
	}
}

func TestAFaultThatOpenedNoIncidentIsASpell(t *testing.T) {
	report := analyze(t, lab+"logs/24.log.gz", lab+"samples/24.jsonl.gz")
	require.Empty(t, report.Incidents)
	require.Len(t, report.Answers.Spells, 1)
	assert.Equal(t, "worker4", report.Answers.Spells[0].Host)
	_, blamed := found(report)
	assert.Empty(t, blamed)
}

func TestExecutorsThatStartAreNoSpell(t *testing.T) {
	report := analyze(t, lab+"spark/logs/13.jsonl.gz", lab+"spark/samples/13.jsonl.gz")
	assert.Empty(t, report.Answers.Spells)
	kinds, _ := found(report)
	assert.Contains(t, kinds, explain.WarmUp)
}

func TestTheCasesThatAreNoNodesFaultAreExplained(t *testing.T) {
	for name, want := range map[string]explain.Kind{
		"spark-skew": explain.HeavyInput, "real-emr-10-nodes": explain.HeavyInput, "real-spark-skew": explain.LongTasks,
		"spark-late-executor-warms-up": explain.WarmUp, "spark-one-executor-collects-garbage": explain.Garbage,
		"spark-one-executor-out-of-memory": explain.MemoryKill,
	} {
		kinds, blamed := found(analyze(t, corpus(t, "cases", "inputs", name)))
		require.NotEmpty(t, kinds, name)
		assert.Equal(t, want, kinds[0], name)
		assert.Empty(t, blamed, name)
	}
}
