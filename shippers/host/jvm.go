package host

import (
	"slices"
	"strings"

	"laggard/topics"
)

// taskClasses are the main classes of the JVMs that run a job.
var taskClasses = []string{
	"org.apache.hadoop.mapred.YarnChild",
	"org.apache.hadoop.mapreduce.v2.app.MRAppMaster",
	"org.apache.tez.runtime.task.TezChild",
	"org.apache.tez.dag.app.DAGAppMaster",
	"org.apache.spark.executor.CoarseGrainedExecutorBackend",
	"org.apache.spark.executor.YarnCoarseGrainedExecutorBackend",
}

// roleOf tells Hadoop's own JVMs from any other, by their main class. Arguments
// may hold secrets, so they are only matched against known classes, and none is kept.
func (t *processTable) roleOf(pid int, name string) (daemon string, task bool) {
	if name != "java" && name != "jsvc" {
		return "", false
	}
	for arg := range strings.SplitSeq(readAll(t.file(pid, "cmdline")), "\x00") {
		if daemon, ok := topics.DaemonName(arg); ok || slices.Contains(taskClasses, arg) {
			return daemon, !ok
		}
	}
	return "", false
}
