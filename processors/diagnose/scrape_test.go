package diagnose

import (
	"hash/crc32"
	"iter"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

// scraped thins samples to what node_exporter's counters would give: the mean of each
// rate since the last scrape, no processes, and each host at a moment of its own.
func scraped(samples iter.Seq2[topics.Sample, error], every time.Duration) iter.Seq2[topics.Sample, error] {
	return func(yield func(topics.Sample, error) bool) {
		held := map[string][]topics.Sample{}
		for s, err := range samples {
			offset := time.Duration(crc32.ChecksumIEEE([]byte(s.Host))) * time.Second % every
			round := func(s topics.Sample) time.Time { return s.Time.Add(offset).Truncate(every) }
			held[s.Host] = append(held[s.Host], s)
			all := held[s.Host]
			if round(all[0]).Equal(round(s)) {
				continue
			}
			held[s.Host], s.Processes = nil, nil
			for i, rate := range rates(&s) {
				var sum, n float64
				for j := range all {
					if others := rates(&all[j]); i < len(others) && others[i].Known {
						sum, n = sum+others[i].Value, n+1
					}
				}
				*rate = topics.Gauge{Value: sum / max(n, 1), Known: n > 0}
			}
			if !yield(s, err) {
				return
			}
		}
	}
}

func rates(s *topics.Sample) []*topics.Gauge {
	all := []*topics.Gauge{
		&s.CPU.Usage, &s.CPU.System, &s.CPU.IOWait, &s.CPU.Steal, &s.CPU.Stall,
		&s.Memory.SwapRate, &s.Memory.MajorFaults, &s.Memory.Stall, &s.IO.Stall, &s.Network.Retransmits,
	}
	for i := range s.IO.Disks {
		all = append(all, &s.IO.Disks[i].Busy, &s.IO.Disks[i].WaitMillis)
	}
	return all
}

func TestEachLabSlowdownGetsItsCauseFromScrapes(t *testing.T) {
	const dir = "../../test/lab/recordings/"
	for _, row := range rows(t, dir+"truth.csv") {
		if row["slowed"] != "yes" {
			continue
		}
		for _, every := range []time.Duration{15 * time.Second, 30 * time.Second, time.Minute} {
			r := recorded(t, dir+"logs/"+row["run"]+".log.gz", dir+"samples/"+row["run"]+".jsonl.gz")
			r.samples, r.slow[row["host"]] = scraped(r.samples, every), faultTime(t, row).Add(40*time.Second)
			told := r.incidents(t)[row["host"]]
			require.NotEmpty(t, told, "run %s", row["run"])
			for _, i := range told {
				assert.Contains(t, []string{row["fault"], "unknown"}, string(i.Cause), "run %s, every %v: %s", row["run"], every, i.Reason)
			}
			assert.EqualValues(t, row["fault"], told[len(told)-1].Cause, "run %s, every %v", row["run"], every)
		}
	}
}

func TestASampleStandsInUntilTheNextScrapeIsOverdue(t *testing.T) {
	for silence, want := range map[time.Duration]string{70 * time.Second: "disk sdb is 98% busy", 90 * time.Second: "no samples came from it"} {
		r := newRig(busyDisk)
		r.play(topics.Unknown)
		r.look = nil
		r.hold(topics.Unknown, silence)
		assert.Contains(t, r.play(topics.Slow)[0].Reason, want)
	}
}
