package alert

import (
	"fmt"
	"strings"

	"laggard/topics"
)

// cost holds the annotations that say who lost how much.
type cost struct {
	Cost  string `json:"cost,omitempty"`
	Lost  string `json:"lost_task_seconds,omitempty"`
	Users string `json:"users,omitempty"`
	Jobs  string `json:"jobs,omitempty"`
}

func costOf(h *topics.Harm) cost {
	if h.Lost <= 0 {
		return cost{}
	}
	var jobs []topics.Share
	for _, j := range h.Jobs {
		jobs = append(jobs, topics.Share{Name: j.Job.Title(), Lost: j.Lost})
	}
	return cost{h.Summary(), fmt.Sprintf("%.0f", h.Lost.Seconds()), list(h.Users, h.UserCount), list(jobs, h.JobCount)}
}

func list(worst []topics.Share, all int) string {
	var items []string
	for _, s := range worst {
		items = append(items, s.Name+": "+topics.TaskTime(s.Lost))
	}
	if all > len(worst) {
		items = append(items, fmt.Sprintf("and %d more", all-len(worst)))
	}
	return strings.Join(items, ", ")
}
