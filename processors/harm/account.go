package harm

import (
	"cmp"
	"slices"
	"time"

	"laggard/topics"
)

const (
	// These bound an incident's record.
	listedJobs, listedShares, listedAttempts = 10, 10, 5
	// keptJobs bounds an account. It is far above the jobs that one node runs at once.
	keptJobs = 100
)

// Account sums charges, within a fixed size. Its zero value is ready for use.
type Account topics.Bill

// Reopen returns an account with a harm's totals. What it does not list has no job, user or queue.
func Reopen(h topics.Harm) Account {
	a := Account{Since: h.Since, Jobs: slices.Clone(h.Jobs), Folded: h.JobCount - len(h.Jobs), Worst: slices.Clone(h.Worst)}
	rest := topics.JobHarm{Lost: h.Lost, Attempts: h.Attempts}
	for _, j := range h.Jobs {
		rest.Lost, rest.Attempts = rest.Lost-j.Lost, rest.Attempts-j.Attempts
	}
	if rest.Lost > 0 {
		a.Jobs = append(a.Jobs, rest)
	}
	return a
}

// Add enters a bill.
func (a *Account) Add(b *topics.Bill) {
	a.begin(b.Since)
	a.Folded += b.Folded
	for _, j := range b.Jobs {
		a.charge(j)
	}
	for _, e := range b.Worst {
		a.exhibit(e)
	}
}

// Describe fills in what the logs have not told of its jobs.
func (a *Account) Describe(lookUp func(id string) (topics.Application, bool)) {
	for i := range a.Jobs {
		if known, ok := lookUp(a.Jobs[i].Job.ID); ok {
			a.Jobs[i].Job = a.Jobs[i].Job.Or(known)
		}
	}
}

func (a *Account) begin(at time.Time) {
	if a.Since.IsZero() || (!at.IsZero() && at.Before(a.Since)) {
		a.Since = at
	}
}

func (a *Account) charge(j topics.JobHarm) {
	same := func(old topics.JobHarm) bool { return old.Job.ID == j.Job.ID && (j.Job.ID != "" || old.Job == j.Job) }
	if i := slices.IndexFunc(a.Jobs, same); i >= 0 {
		old := a.Jobs[i]
		j = topics.JobHarm{Job: j.Job.Or(old.Job), Lost: old.Lost + j.Lost, Attempts: old.Attempts + j.Attempts, Delay: old.Delay + j.Delay}
		a.Jobs = slices.Delete(a.Jobs, i, i+1)
	}
	if a.Jobs = append(a.Jobs, j); len(a.Jobs) > keptJobs {
		a.fold()
	}
}

// fold leaves only its user and queue of the job that was charged longest ago, unless
// it is among the worst. An entry that is as old again loses those too.
func (a *Account) fold() {
	i := slices.IndexFunc(a.Jobs, func(j topics.JobHarm) bool { return j.Job != topics.Application{} && !a.lists(j) })
	j := a.Jobs[i]
	a.Jobs = slices.Delete(a.Jobs, i, i+1)
	if j.Job.ID == "" {
		j.Job = topics.Application{}
	} else if j.Job.ID, j.Job.Name = "", ""; j.Lost > 0 {
		a.Folded++
	}
	a.charge(j)
}

// exhibit replaces any earlier word on the attempt.
func (a *Account) exhibit(e topics.Exhibit) {
	a.Worst = slices.DeleteFunc(a.Worst, func(old topics.Exhibit) bool { return old.Attempt == e.Attempt && old.Job == e.Job })
	at := len(a.Worst)
	for at > 0 && a.Worst[at-1].Took-a.Worst[at-1].Usual < e.Took-e.Usual {
		at--
	}
	if at < listedAttempts && float64(e.Took) > allowance*float64(e.Usual) {
		a.Worst = slices.Insert(a.Worst[:min(len(a.Worst), listedAttempts-1)], at, e)
	}
}

func isHurt(j topics.JobHarm) bool { return j.Job.ID != "" && j.Lost > 0 }

func worstFirst(x, y topics.JobHarm) int {
	if x.Lost != y.Lost {
		return cmp.Compare(y.Lost, x.Lost)
	}
	return cmp.Compare(x.Job.ID, y.Job.ID)
}

// lists reports whether a job is among the worst.
func (a *Account) lists(j topics.JobHarm) bool {
	worse := 0
	for i := 0; i < len(a.Jobs) && worse < listedJobs; i++ {
		if isHurt(a.Jobs[i]) && worstFirst(a.Jobs[i], j) < 0 {
			worse++
		}
	}
	return isHurt(j) && worse < listedJobs
}

// Lost is that of [Account.Harm], without the work of ranking.
func (a *Account) Lost() (lost time.Duration) {
	if slices.ContainsFunc(a.Jobs, isHurt) {
		for i := range a.Jobs {
			lost += max(a.Jobs[i].Lost, 0)
		}
	}
	return lost
}

// Harm returns its totals. A job that ran no slower on the node takes nothing off the others' loss.
func (a *Account) Harm() topics.Harm {
	jobs := slices.DeleteFunc(slices.Clone(a.Jobs), func(j topics.JobHarm) bool { return !isHurt(j) })
	slices.SortFunc(jobs, worstFirst)
	if len(jobs) == 0 {
		return topics.Harm{}
	}
	h := topics.Harm{Since: a.Since, JobCount: len(jobs) + a.Folded, Jobs: jobs[:min(len(jobs), listedJobs)], Worst: slices.Clone(a.Worst)}
	users, queues := map[string]time.Duration{}, map[string]time.Duration{}
	for _, j := range a.Jobs {
		if j.Lost > 0 {
			h.Lost, h.Attempts = h.Lost+j.Lost, h.Attempts+j.Attempts
			users[j.Job.User] += j.Lost
			queues[j.Job.Queue] += j.Lost
		}
	}
	h.Users, h.UserCount = worstShares(users)
	h.Queues, _ = worstShares(queues)
	return h
}

func worstShares(lost map[string]time.Duration) (worst []topics.Share, all int) {
	delete(lost, "")
	for name, d := range lost {
		worst = append(worst, topics.Share{Name: name, Lost: d})
	}
	slices.SortFunc(worst, func(x, y topics.Share) int { return cmp.Or(cmp.Compare(y.Lost, x.Lost), cmp.Compare(x.Name, y.Name)) })
	return worst[:min(len(worst), listedShares)], len(lost)
}
