package host

import (
	"context"
	"strconv"
	"time"

	"github.com/shirou/gopsutil/v3/cpu"

	"laggard/topics"
)

func (s *Sampler) cpu(ctx context.Context, now time.Time) topics.CPU {
	times, err := cpu.TimesWithContext(ctx, false)
	if err != nil || len(times) == 0 {
		return topics.CPU{}
	}
	t := times[0]
	rate := func(name string, seconds float64) topics.Gauge {
		return s.meter.rate("cpu", name, topics.Known(seconds))
	}
	// User and Nice already hold the guests' time. Idle time moves to and from
	// iowait, so only their sum is sure to grow.
	system := rate("system", t.System+t.Irq+t.Softirq)
	busy := sum(rate("user", t.User+t.Nice), system)
	steal := rate("steal", t.Steal)
	all := sum(sum(busy, steal), rate("idle", t.Idle+t.Iowait))
	return topics.CPU{
		Usage:     share(busy, all),
		CoresUsed: scale(share(busy, all), s.machine.Cores),
		System:    share(system, all),
		IOWait:    share(rate("iowait", t.Iowait), all),
		Steal:     share(steal, all),
		MHz:       s.mhz(now),
	}
}

// Asking for a core's frequency can interrupt that core, so only a few are
// asked, and seldom.
const (
	frequencyCores = 8
	frequencyEvery = 10 * time.Second
)

type frequency struct {
	mhz  topics.Gauge
	next time.Time
}

func (s *Sampler) mhz(now time.Time) topics.Gauge {
	if now.Before(s.frequency.next) {
		return s.frequency.mhz
	}
	var khz, asked float64
	cores := int(s.machine.Cores)
	for core := 0; core < cores; core += (cores + frequencyCores - 1) / frequencyCores {
		if f := number(readShort(s.sys("devices/system/cpu", "cpu"+strconv.Itoa(core), "cpufreq/scaling_cur_freq"))); f.Known {
			khz, asked = khz+f.Value, asked+1
		}
	}
	mhz := ratio(topics.Known(khz/1000), topics.Known(asked))
	if !mhz.Known {
		mhz = field(readShort(s.proc("cpuinfo")), "cpu MHz")
	}
	s.frequency = frequency{mhz, now.Add(frequencyEvery)}
	return mhz
}
