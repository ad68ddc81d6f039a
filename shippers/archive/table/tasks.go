package table

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"laggard/shippers/archive/history"
	"laggard/shippers/archive/text"
	"laggard/shippers/logs"
	"laggard/topics"
)

const (
	hostCell = iota
	jobCell
	stageCell
	taskCell
	startCell
	endCell
	statusCell
	bytesCell
	executorCell
	reasonCell
	fetchFromCell
	cpuCell
	gcCell
	fetchWaitCell
	nameCell
	userCell
	queueCell
)

func optionalColumns() []string {
	return []string{"input_bytes", "executor", "reason", "fetch_from", "cpu_ms", "gc_ms", "fetch_wait_ms", "job_name", "user", "queue"}
}

func taskColumns() []string {
	return []string{"host", "job", "stage", "task", "start", "end", "status"}
}

// IsTasks reports whether a file that begins with head is a task table.
func IsTasks(head []byte) bool { return hasHeader(head, taskColumns()) }

// Tasks reads a table with one row for each attempt. Times without an offset
// are in zone. A last row that was cut off is left out, and reported to warn.
func Tasks(lines *text.Lines, zone *time.Location, warn func(string)) ([]*history.Job, error) {
	var rows []row
	times := newDates(zone)
	err := readRows(lines, taskColumns(), optionalColumns(), func(r row) error {
		times.see(r.cells[startCell])
		times.see(r.cells[endCell])
		rows = append(rows, r)
		return nil
	})
	if err != nil {
		return nil, err
	}
	jobs := map[string]*history.Job{}
	var clocks changes
	for i, r := range rows {
		rows[i] = row{}
		a, open, err := attemptOf(r.cells, times, &clocks)
		if err != nil && r.cut && i > 0 && !isStatus(r.cells[statusCell]) {
			warn(fmt.Sprintf("line %d, which seems cut off: %v", r.line, err))
			continue
		} else if err != nil {
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		}
		id := r.cells[jobCell]
		if jobs[id] == nil {
			jobs[id] = &history.Job{Source: "table_" + id, ID: id}
		}
		j := jobs[id]
		if open != 0 {
			clocks.leaveOpen(j, open)
		}
		j.Attempts = append(j.Attempts, a)
		j.Name, j.User, j.Queue = cmp.Or(j.Name, r.cells[nameCell]), cmp.Or(j.User, r.cells[userCell]), cmp.Or(j.Queue, r.cells[queueCell])
	}
	clocks.settle(zone, warn)
	var all []*history.Job
	for _, id := range slices.Sorted(maps.Keys(jobs)) {
		j := jobs[id]
		slices.SortStableFunc(j.Attempts, func(a, b history.Attempt) int {
			if a.ID == b.ID {
				return b.End.Compare(a.End) // of two rows for one attempt, the later knows more
			}
			return strings.Compare(a.ID, b.ID)
		})
		j.Attempts = slices.CompactFunc(j.Attempts, func(a, b history.Attempt) bool { return a.ID == b.ID })
		j.AwaitMaps(0)
		all = append(all, j)
	}
	return all, nil
}

// attemptOf also returns what [changes.place] does.
func attemptOf(cells []string, times *dates, clocks *changes) (a history.Attempt, open time.Duration, err error) {
	a = history.Attempt{Host: topics.HostName(cells[hostCell]), Stage: strings.ToLower(cells[stageCell]), Task: cells[taskCell]}
	a.Reduce = a.Stage == "reduce"
	var ok bool
	if a.Outcome, ok = outcomeOf(cells[statusCell]); !ok {
		return a, 0, fmt.Errorf("status %q: use succeeded, failed, killed or running", cells[statusCell])
	}
	mayNotHaveRun := a.Outcome == topics.Failed || a.Outcome == topics.Killed
	for i, name := range taskColumns()[:statusCell] {
		spared := i == endCell && a.Outcome == "" || mayNotHaveRun && cells[startCell] == "" && (i == startCell || i == hostCell)
		if cells[i] == "" && !spared {
			return a, 0, fmt.Errorf("%s is empty: fill it in, or remove the row", name)
		}
	}
	var back [2]time.Duration
	for i, t := range []*time.Time{&a.Start, &a.End} {
		if value := cells[startCell+i]; value != "" {
			if *t, err = times.parse(value); err != nil {
				return a, 0, fmt.Errorf("%s %q %w", taskColumns()[startCell+i], value, err)
			}
			back[i] = times.back
		}
	}
	// A table numbers no attempts, so a retry is told by where and when it began.
	a.ID = a.Stage + "/" + a.Task + "/" + a.Host + "/" + strconv.FormatInt(began(&a).UnixMilli(), 10)
	open = clocks.place(&a, back[0], back[1])
	if a.Outcome != "" && a.End.Before(a.Start) {
		return a, 0, fmt.Errorf("end %q is before start %q: correct one of them", cells[endCell], cells[startCell])
	}
	err = readOptional(&a, cells)
	return a, open, err
}

// readOptional enters the cells that a table may leave out.
func readOptional(a *history.Attempt, cells []string) error {
	var err error
	if cell := cells[bytesCell]; cell != "" {
		if a.InputBytes, err = whole(cell); err != nil {
			return fmt.Errorf("input_bytes %q %w", cell, err)
		}
	}
	for i, spent := range []*time.Duration{&a.CPUTime, &a.GCTime, &a.FetchWait} {
		if cell := cells[cpuCell+i]; cell != "" {
			if *spent, err = milliseconds(cell); err != nil {
				return fmt.Errorf("%s %q %w", optionalColumns()[cpuCell+i-bytesCell], cell, err)
			}
		}
	}
	a.Executor = cells[executorCell]
	a.Reason, a.FetchFrom = reasonOf(cells[reasonCell]), topics.HostName(cells[fetchFromCell])
	if a.FetchFrom != "" {
		a.Reason = topics.BadInput
	}
	return nil
}

// milliseconds takes a single point for a decimal one, and a comma too unless three digits follow.
func milliseconds(cell string) (time.Duration, error) {
	n, err := strconv.ParseFloat(cell, 64)
	if count, notCount := whole(cell); err != nil && notCount == nil {
		n, err = float64(count), nil
	} else if err != nil {
		n, err = strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	}
	const longest = 1e12 // 31 years
	if err != nil || math.IsNaN(n) || n < 0 || n > longest {
		return 0, errors.New("is not a time: write a number of milliseconds, or leave it empty")
	}
	return time.Duration(math.Round(n * float64(time.Millisecond))), nil
}

// reasonOf takes a reason by its name in a task event, or else as a scheduler's own words.
func reasonOf(cell string) topics.Reason {
	switch reason := topics.Reason(strings.ToLower(cell)); reason {
	case "", topics.LostRace, topics.OnLost, topics.Preempted, topics.TimedOut, topics.BadInput, topics.OverMemory, topics.ExecutorLost:
		return reason
	}
	return logs.Diagnose([]byte(cell))
}

func isStatus(cell string) bool {
	_, ok := outcomeOf(cell)
	return ok
}

func outcomeOf(status string) (topics.Action, bool) {
	switch strings.ToLower(status) {
	case "succeeded", "success", "successful", "finished", "completed", "done", "ok":
		return topics.Succeeded, true
	case "failed", "failure", "error":
		return topics.Failed, true
	case "killed", "cancelled", "canceled":
		return topics.Killed, true
	case "running":
		return "", true
	}
	return "", false
}
