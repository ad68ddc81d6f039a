package doctor

import (
	"context"
	"time"

	"laggard/shippers/prometheus"
)

const scrapes subject = "scrapes"

func (v Visit) prometheus(ctx context.Context) []Finding {
	if v.Config.Prometheus.Address == "" {
		return nil
	}
	status, err := prometheus.Check(ctx, v.Config.Prometheus)
	switch {
	case err != nil:
		return []Finding{scrapes.found(Fault, "%v", err).mend("check that Prometheus runs, and the section prometheus: its address, ca_file and credentials")}
	case status.Targets == 0:
		return []Finding{scrapes.found(Fault, "Prometheus has no recent node_uname_info").mend("check prometheus.selector, and that it scrapes node_exporter")}
	case status.Hosts == 0:
		return []Finding{scrapes.found(Warning, "no target was scraped twice in two minutes").mend("scrape node_exporter every 60s or more often")}
	}
	findings := []Finding{scrapes.found(OK, "Prometheus has samples at most %s apart; hosts: %d", status.Interval.Round(time.Second), status.Hosts)}
	if len(status.Namesakes) > 0 {
		findings = append(findings, scrapes.found(Warning, "several targets are called %s, so those go by their addresses", some(status.Namesakes)).
			mend("narrow prometheus.selector to this cluster, or choose another prometheus.host_label"))
	}
	return findings
}
