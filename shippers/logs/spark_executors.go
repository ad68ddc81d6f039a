package logs

import "laggard/topics"

// SparkExecutors is what a driver's log or an event log has told of its executors.
// The zero value is ready to use.
type SparkExecutors struct {
	ports map[string]int64 // of their own block managers
	gone  map[string]bool
}

// Register notes that an executor is up, and serves its blocks at port.
func (x *SparkExecutors) Register(executor string, port int64) {
	if x.ports == nil {
		x.ports, x.gone = map[string]int64{}, map[string]bool{}
	}
	x.ports[executor] = port
}

// Remove notes that an executor has ended.
func (x *SparkExecutors) Remove(executor string) {
	if x.registered(executor) {
		x.gone[executor] = true
	}
}

func (x *SparkExecutors) registered(executor string) bool {
	_, ok := x.ports[executor]
	return ok
}

// Blame returns the host to answer for a fetch that failed at this address. There is none if
// the fetch asked an executor that had ended: only a shuffle service outlives its executors.
func (x *SparkExecutors) Blame(executor, host string, port int64) string {
	if x.gone[executor] && x.ports[executor] == port {
		return ""
	}
	return topics.HostName(host)
}

// blockManager reads the first "BlockManagerId(executor, host, port, ..." in text.
func blockManager(text []byte) (executor, host string, port int64) {
	id, rest := cutPair(between(text, "BlockManagerId(", ")"), ',')
	name, rest := cutPair(rest, ',')
	return string(id), string(name), number(until(rest, ","))
}

// executorLost reads "Lost executor 2 on host: why", which comes before the ends of its tasks.
func (s *spark) executorLost(text []byte) {
	executor, host := string(between(text, "executor ", " ")), topics.HostName(string(between(text, " on ", ": ")))
	s.executors.Remove(executor)
	reason := SparkLoss(after(text, ": "))
	for _, a := range s.running {
		if a.Executor == executor || reason == topics.OnLost && a.Host == host {
			a.Reason = reason
		}
	}
	if reason == topics.OnLost {
		s.lose(host)
	}
}

// launching reads "Launching container C on host H for executor with ID 2".
func (s *spark) launching(text []byte) {
	container, host := string(between(text, "container ", " ")), topics.HostName(string(between(text, " on host ", " ")))
	if executor := string(until(after(text, " with ID "), " ")); executor != "" && container != "" {
		s.launches[container] = topics.TaskEvent{Stage: "launch", Task: executor, Attempt: container, Host: host, Executor: executor}
	}
}

// containerFailed counts a container whose executor never came up, unless YARN took it back.
func (s *spark) containerFailed(text []byte) {
	container := "container_" + string(until(after(text, " container_"), " "))
	e, known := s.launches[container]
	delete(s.launches, container)
	if known && !s.executors.registered(e.Executor) && Diagnose(text) == "" && !has(text, "Exit status: -100.") {
		s.notLaunched(e)
	}
}
