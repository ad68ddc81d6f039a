package host

import (
	"context"
	"slices"

	"github.com/shirou/gopsutil/v3/net"

	"laggard/topics"
)

// Among fewer segments a second, one retransmit would read as a bad network.
const minSegments = 50

func (s *Sampler) network(ctx context.Context) topics.Network {
	return topics.Network{Links: s.links(ctx), Retransmits: s.retransmits(ctx)}
}

func (s *Sampler) links(ctx context.Context) []topics.Link {
	all, _ := net.IOCountersWithContext(ctx, true)
	// Bonds, bridges and VLANs repeat their cards' traffic. A container has no
	// card, and then its virtual links are all that there is.
	cards := slices.DeleteFunc(slices.Clone(all), func(c net.IOCountersStat) bool {
		return !s.files.exists(s.sys("class/net", c.Name, "device"))
	})
	if len(cards) == 0 {
		cards = all
	}
	var links []topics.Link
	for _, c := range cards {
		if c.Name == "lo" || s.files.read(s.sys("class/net", c.Name, "carrier")) != "1" {
			continue
		}
		link := topics.Link{
			Name:      c.Name,
			InRate:    s.meter.rate(c.Name, "in", count(c.BytesRecv)),
			OutRate:   s.meter.rate(c.Name, "out", count(c.BytesSent)),
			ErrorRate: s.meter.rate(c.Name, "errors", count(c.Errin+c.Errout)),
		}
		// Old kernels print an unknown speed, -1, as unsigned.
		if speed := number(s.files.read(s.sys("class/net", c.Name, "speed"))); speed.Value > 0 && speed.Value < 1<<31 {
			link.SpeedMbps = speed
		}
		links = append(links, link)
	}
	return links
}

func (s *Sampler) retransmits(ctx context.Context) topics.Gauge {
	protocols, err := net.ProtoCountersWithContext(ctx, []string{"tcp"})
	if err != nil || len(protocols) == 0 {
		return unknown
	}
	rate := func(name string) topics.Gauge {
		return s.meter.rate("tcp", name, topics.Known(float64(protocols[0].Stats[name])))
	}
	again := rate("RetransSegs")
	sent := sum(rate("OutSegs"), again) // OutSegs leaves retransmits out
	if sent.Value < minSegments {
		return unknown
	}
	return share(again, sent)
}
