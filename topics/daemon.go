package topics

import "slices"

type daemon struct{ name, mainClass string }

// daemons are the services of Hadoop and Spark themselves, which all run as "java".
var daemons = []daemon{
	{"DataNode", "org.apache.hadoop.hdfs.server.datanode.DataNode"},
	{"DataNode", "org.apache.hadoop.hdfs.server.datanode.SecureDataNodeStarter"},
	{"NameNode", "org.apache.hadoop.hdfs.server.namenode.NameNode"},
	{"SecondaryNameNode", "org.apache.hadoop.hdfs.server.namenode.SecondaryNameNode"},
	{"JournalNode", "org.apache.hadoop.hdfs.qjournal.server.JournalNode"},
	{"NodeManager", "org.apache.hadoop.yarn.server.nodemanager.NodeManager"},
	{"ResourceManager", "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager"},
	{"JobHistoryServer", "org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer"},
	{"SparkWorker", "org.apache.spark.deploy.worker.Worker"},
	{"SparkShuffleService", "org.apache.spark.deploy.ExternalShuffleService"},
}

// DaemonName returns the [Process.Name] of a JVM with this main class, if it is one of Hadoop's or Spark's daemons.
func DaemonName(mainClass string) (string, bool) {
	i := slices.IndexFunc(daemons, func(d daemon) bool { return d.mainClass == mainClass })
	if i < 0 {
		return "", false
	}
	return daemons[i].name, true
}

// Daemon reports whether p is one of Hadoop's or Spark's own daemons.
func (p Process) Daemon() bool {
	return slices.ContainsFunc(daemons, func(d daemon) bool { return d.name == p.Name })
}
