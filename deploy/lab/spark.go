package main

import (
	_ "embed"
	"path/filepath"
	"strings"
)

//go:embed sparkjob.py
var sparkJob string

// sparkCommand submits the job in cluster mode, with one executor to a worker.
func (l lab) sparkCommand() []string {
	home := filepath.Join(l.cache.spark(), "pyspark")
	jvm := strings.Join(cheapJVM(), " ")
	command := []string{"bash", filepath.Join(home, "bin", "spark-submit"), "--master", "yarn", "--deploy-mode", "cluster"}
	for _, setting := range []string{
		"yarn.jars=local:" + filepath.Join(home, "jars", "*"),
		"driver.memory=1g", "driver.memoryOverhead=1g", "driver.extraJavaOptions=" + jvm,
		"executor.memory=512m", "executor.memoryOverhead=512m", "executor.extraJavaOptions=" + jvm,
		"executor.instances=5", "executor.cores=2",
		"scheduler.minRegisteredResourcesRatio=1", "scheduler.maxRegisteredResourcesWaitingTime=2min",
		"sql.shuffle.partitions=20", "sql.adaptive.enabled=false", "ui.enabled=false",
		"eventLog.enabled=true", "eventLog.compress=false", "eventLog.rolling.enabled=false", "eventLog.dir=file://" + l.cache.logs(master),
	} {
		command = append(command, "--conf", "spark."+setting)
	}
	writeFile(l.cache.work("job.py"), sparkJob)
	return append(command, l.cache.work("job.py"))
}
