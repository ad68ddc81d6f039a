package history

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/twmb/avro"

	"laggard/shippers/archive/text"
	"laggard/shippers/logs"
	"laggard/topics"
)

// IsJHist reports whether a file that begins with head is a MapReduce job history.
func IsJHist(head []byte) bool {
	return bytes.HasPrefix(head, []byte("Avro-Json")) || bytes.HasPrefix(head, []byte("Avro-Binary"))
}

// A jhistEvent takes what is needed from each of the schema's records.
type jhistEvent struct {
	Type  string `avro:"type"`
	Event struct {
		AppAttempt string `avro:"applicationAttemptId"`
		TotalMaps  int    `avro:"totalMaps"`
		Uberized   bool   `avro:"uberized"`

		Task        string         `avro:"taskid"`
		Attempt     string         `avro:"attemptId"`
		Tracker     string         `avro:"trackerName"`
		Hostname    string         `avro:"hostname"`
		ShufflePort int            `avro:"shufflePort"`
		Start       int64          `avro:"startTime"`
		Finish      int64          `avro:"finishTime"`
		Error       string         `avro:"error"`
		Counters    *jhistCounters `avro:"counters"`
	} `avro:"event"`
}

type jhistCounters struct {
	Groups []struct {
		Counts []struct {
			Name  string `avro:"name"`
			Value int64  `avro:"value"`
		} `avro:"counts"`
	} `avro:"groups"`
}

func (c *jhistCounters) get(name string) int64 {
	if c == nil {
		return 0
	}
	for _, group := range c.Groups {
		for _, count := range group.Counts {
			if count.Name == name {
				return count.Value
			}
		}
	}
	return 0
}

// JHist reads a job history. Events that it cannot read are reported to warn.
func JHist(lines *text.Lines, warn func(string)) ([]*Job, error) {
	encoding, _ := lines.In.ReadSlice('\n')
	binary := bytes.HasPrefix(encoding, []byte("Avro-Binary"))
	line, err := lines.In.ReadSlice('\n')
	if errors.Is(err, io.EOF) {
		warn("it is cut off before its first event")
		return nil, nil
	}
	var schema *avro.Schema
	if err == nil {
		schema, err = avro.Parse(string(line))
	}
	if err != nil {
		return nil, fmt.Errorf("line 2 is not a job history's Avro schema; copy the file again: %w", err)
	}
	h := &jhist{index: map[string]int{}}
	if binary {
		err = h.readBinary(schema, lines.In, warn)
	} else {
		err = h.readJSON(schema, lines, warn)
	}
	if err != nil || h.uber {
		return nil, err
	}
	h.Source = cmp.Or(h.Source, h.ID)
	h.AwaitMaps(h.maps)
	return []*Job{&h.Job}, nil
}

type jhist struct {
	Job
	index  map[string]int // into Attempts
	maps   int
	uber   bool
	latest int64 // the latest time that any event has named
}

func (h *jhist) readJSON(schema *avro.Schema, lines *text.Lines, warn func(string)) error {
	var bad damage
	lines.Number = 2
	for line := range lines.All() {
		// The events of tasks repeat their attempts' counters, and are not worth decoding.
		if kind := line[:min(len(line), 64)]; !containsAny(kind, "_ATTEMPT_", "AM_STARTED", "JOB_INITED") {
			continue
		}
		var e jhistEvent
		if bad.note(lines, schema.DecodeJSON(line, &e, avro.SkipUnknown())) {
			h.add(&e)
		}
	}
	bad.report(warn)
	return lines.Err
}

// readBinary reads on whenever an event fails, since none states its length.
func (h *jhist) readBinary(schema *avro.Schema, in *bufio.Reader, warn func(string)) error {
	var window bytes.Buffer
	for events := 0; ; {
		var e jhistEvent
		rest, err := schema.Decode(window.Bytes(), &e, avro.SkipUnknown())
		if used := window.Len() - len(rest); err == nil && used > 0 {
			window.Next(used)
			h.add(&e)
			events++
			continue
		}
		n, readErr := io.CopyN(&window, in, int64(max(window.Len(), text.HeadSize)))
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		if n == 0 || window.Len() > logs.MaxLine {
			if window.Len() > 0 {
				warn(fmt.Sprintf("all after event %d, where it is cut off or damaged", events))
			}
			return nil
		}
	}
}

func (h *jhist) add(e *jhistEvent) {
	h.latest = max(h.latest, e.Event.Start, e.Event.Finish)
	kind, step, _ := strings.Cut(e.Type, "_ATTEMPT_")
	switch kind {
	case "AM_STARTED":
		h.Source = e.Event.AppAttempt
	case "JOB_INITED":
		h.maps, h.uber = e.Event.TotalMaps, e.Event.Uberized
	case "MAP", "REDUCE":
		if parts := strings.Split(e.Event.Attempt, "_"); len(parts) > 2 && e.Event.Task != "" {
			h.ID = "application_" + parts[1] + "_" + parts[2]
			h.step(h.attempt(e, kind), step, e)
		}
	}
}

func (h *jhist) attempt(e *jhistEvent, kind string) *Attempt {
	i, ok := h.index[e.Event.Attempt]
	if !ok {
		i, h.index[e.Event.Attempt] = len(h.Attempts), len(h.Attempts)
		h.Attempts = append(h.Attempts, Attempt{Stage: strings.ToLower(kind), Task: e.Event.Task, ID: e.Event.Attempt, Reduce: kind == "REDUCE"})
	}
	return &h.Attempts[i]
}

func (h *jhist) step(a *Attempt, step string, e *jhistEvent) {
	if host := topics.HostName(cmp.Or(e.Event.Tracker, e.Event.Hostname)); a.Host == "" && host != "unknown" {
		a.Host = host
	}
	reason := logs.Diagnose([]byte(e.Event.Error))
	if reason == topics.OnLost { // a revoked success keeps its old finish time
		h.Losses = append(h.Losses, Loss{a.Host, millis(h.latest)})
	}
	switch {
	case step == "STARTED":
		// Hadoop makes up a start, with no port, for an attempt whose container never launched.
		if e.Event.ShufflePort >= 0 && a.Start.IsZero() {
			a.Start = millis(e.Event.Start)
		}
		return
	case a.Outcome != "":
		return
	case step == "FINISHED" && a.Reduce:
		a.Outcome, a.InputBytes = topics.Succeeded, e.Event.Counters.get("REDUCE_SHUFFLE_BYTES")
	case step == "FINISHED":
		a.Outcome, a.InputBytes = topics.Succeeded, cmp.Or(e.Event.Counters.get("BYTES_READ"), e.Event.Counters.get("HDFS_BYTES_READ"))
	case step == "FAILED":
		a.Outcome = topics.Failed
	default:
		a.Outcome = topics.Killed
	}
	a.End, a.Reason = millis(e.Event.Finish), reason
}

// millis reads epoch milliseconds, in which 0 and -1 stand for no time.
func millis(n int64) time.Time {
	const year2200 = 7_258_118_400_000
	if n <= 0 || n >= year2200 {
		return time.Time{}
	}
	return time.UnixMilli(n).UTC()
}
