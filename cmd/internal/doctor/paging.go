package doctor

import (
	"context"

	"laggard/sinks/alert"
)

const paging subject = "paging"

// paging does not call the webhook, since any request to it might page someone.
func (v Visit) paging(ctx context.Context) (findings []Finding) {
	manager, hook := v.Config.Alertmanager, v.Config.Webhook.URL
	if len(manager.Addresses) == 0 && hook == "" {
		return []Finding{paging.found(Warning, "an incident pages nobody").mend("set alertmanager.addresses or webhook.url")}
	}
	if _, err := hook.Reveal(); err != nil {
		findings = append(findings, paging.found(Fault, "webhook.url: %v", err).mend("let the server's user read that file"))
	} else if hook != "" {
		findings = append(findings, paging.found(Skipped, "the webhook is set, and was not called"))
	}
	if len(manager.Addresses) == 0 {
		return findings
	}
	if err := alert.CheckAlertmanager(ctx, manager); err != nil {
		return append(findings, paging.found(Fault, "%v", err).mend("check that Alertmanager runs, and the section alertmanager"))
	}
	return append(findings, paging.found(OK, "Alertmanager answers"))
}
