package topics_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"laggard/topics"
)

// BenchmarkBatch gives the cost of 1,000 records of each kind that the intake passes on.
func BenchmarkBatch(b *testing.B) {
	text, err := os.ReadFile("testdata/sample.json")
	require.NoError(b, err)
	sample, err := topics.DecodeSample(text)
	require.NoError(b, err)
	sample.Processes = nil // most samples have none
	var events, hardware, samples topics.Load
	for i := range 1000 {
		sample.Host, sample.Time = fmt.Sprintf("worker%d.example.com", i), noon.Add(time.Duration(i)*time.Millisecond)
		job := fmt.Sprintf("1767225600000_%04d", i%20)
		events.Events = append(events.Events, topics.TaskEvent{
			Time: sample.Time, Cluster: "prod", Action: topics.Progress, Source: "appattempt_" + job + "_000001", Job: "job_" + job, Stage: "map",
			Task: fmt.Sprintf("task_%s_m_%06d", job, i), Attempt: fmt.Sprintf("attempt_%s_m_%06d_0", job, i),
			Host: sample.Host, Start: sample.Time.Add(-time.Minute), Progress: float64(i) / 1000,
		})
		hardware.Hardware = append(hardware.Hardware, topics.Description{Host: sample.Host, Hardware: sample.Hardware})
		samples.Samples = append(samples.Samples, sample)
	}
	for name, load := range map[string]*topics.Load{"events": &events, "hardware": &hardware, "samples": &samples} {
		data, err := topics.Batch{Load: load}.Encode()
		require.NoError(b, err)
		b.Run(name+"/encode", func(b *testing.B) {
			for b.Loop() {
				_, _ = topics.Batch{Load: load}.Encode()
			}
			b.ReportMetric(float64(len(data)), "bytes")
		})
		b.Run(name+"/decode", func(b *testing.B) {
			for b.Loop() {
				_, _ = topics.DecodeBatch(data)
			}
		})
	}
}
