package main

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// The types of task in an event log. In the lab's query, the first scan and the second join.
const (
	scanTask = "ShuffleMapTask"
	joinTask = "ResultTask"
)

// sparkSlowdown is the median, over the host's successful tasks of one type, of a
// task's time over the median of the slowest other worker in its stage. A task counts
// if its middle falls in the fault. With nothing to compare, the ratio is zero.
func sparkSlowdown(tasks []sparkTask, kind, host string, fault period) (ratio float64, compared int) {
	type stage struct{ id, try int }
	seconds := map[stage]map[string][]float64{}
	for _, t := range tasks {
		if t.Type != kind || t.End.Reason != "Success" || !fault.holds(time.UnixMilli((t.Info.Launch+t.Info.Finish)/2)) {
			continue
		}
		s := stage{t.Stage, t.StageTry}
		if seconds[s] == nil {
			seconds[s] = map[string][]float64{}
		}
		seconds[s][t.Info.Host] = append(seconds[s][t.Info.Host], float64(t.Info.Finish-t.Info.Launch)/1000)
	}
	var ratios []float64
	for _, byHost := range seconds {
		if slowest := slowestOther(byHost, host); slowest > 0 {
			for _, took := range byHost[host] {
				ratios = append(ratios, took/slowest)
			}
		}
	}
	if len(ratios) == 0 {
		return 0, 0
	}
	return math.Round(100*median(ratios)) / 100, len(ratios)
}

// failedFetches counts the tasks that failed for want of the host's shuffle files.
func failedFetches(tasks []sparkTask, host string) (n int) {
	for _, t := range tasks {
		if t.End.Reason == "FetchFailed" && t.End.Server.Host == host {
			n++
		}
	}
	return n
}

const sparkTruthHeader = "run,half,job,fault,strength,host,fault_epoch_s,scans,scan_slowdown,joins,join_slowdown,failed_fetches,slowed," +
	"task_ends,task_ends_seen_live,median_lag_s,longest_lag_s"

// sparkTruthRow is the run's line of truth.csv. lags says how late each task's end reached Kafka.
func sparkTruthRow(r run, fault period, tasks []sparkTask, lags []float64) string {
	// Resubmitted is no task's end: it revokes an earlier one.
	ends := len(slices.DeleteFunc(slices.Clone(tasks), func(t sparkTask) bool { return t.End.Reason == "Resubmitted" }))
	live := fmt.Sprintf("%d,0,,", ends)
	if len(lags) > 0 {
		live = fmt.Sprintf("%d,%d,%.1f,%.1f", ends, len(lags), median(lags), slices.Max(lags))
	}
	if r.fault == "" {
		return fmt.Sprintf("%s,%s,%s,,,,,,,,,,no,%s", r.name, r.half, r.job, live)
	}
	scanRatio, scans := sparkSlowdown(tasks, scanTask, r.host, fault)
	joinRatio, joins := sparkSlowdown(tasks, joinTask, r.host, fault)
	failed, slowed := failedFetches(tasks, r.host), "no"
	if scans >= 2 && scanRatio >= 1.5 || joins >= 2 && joinRatio >= 1.5 || failed >= 2 {
		slowed = "yes"
	}
	return fmt.Sprintf("%s,%s,%s,%s,%d,%s,%s,%d,%.2f,%d,%.2f,%d,%s,%s",
		r.name, r.half, r.job, r.fault, r.strength, r.host, epoch(fault.from), scans, scanRatio, joins, joinRatio, failed, slowed, live)
}
