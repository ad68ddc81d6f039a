package yarn

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"laggard/topics"
)

// endedFor is how long after its end an application is still asked for, since its tasks may be judged late.
const endedFor = 10 * time.Minute

type applicationsAnswer struct {
	Apps struct {
		App []struct {
			ID    string `json:"id"`
			Name  string `json:"name"`
			User  string `json:"user"`
			Queue string `json:"queue"`
		} `json:"app"`
	} `json:"apps"`
}

// applications returns those that run or have just ended, by id.
func (c *client) applications(ctx context.Context, now time.Time) (map[string]topics.Application, error) {
	all := map[string]topics.Application{}
	for _, query := range []url.Values{
		{"states": {"RUNNING"}},
		{"states": {"FINISHED,FAILED,KILLED"}, "finishedTimeBegin": {strconv.FormatInt(now.Add(-endedFor).UnixMilli(), 10)}},
	} {
		query.Set("deSelects", "resourceRequests") // which take the scheduler's lock
		var answer applicationsAnswer
		if err := c.get(ctx, "apps", query, &answer); err != nil {
			return nil, err
		}
		for _, a := range answer.Apps.App {
			all[a.ID] = topics.Application{ID: a.ID, Name: brief(a.Name), User: brief(a.User), Queue: brief(a.Queue)}
		}
	}
	return all, nil
}
