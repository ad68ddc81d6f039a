package main

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
)

// An eventLog is the path of a real Spark job's, on five workers.
type eventLog string

const (
	wholeEvents eventLog = "shippers/archive/testdata/spark-4.3-events.zstd"
	// trimmedEvents lacks the accumulators that make up most of a task's end.
	trimmedEvents eventLog = "test/lab/recordings/spark/logs/05.jsonl.gz"
)

// copies repeats the log as other applications, 20 at a time on 100 nodes.
func (l eventLog) copies(dir string, size float64) error {
	original, err := unpack(string(l))
	if err != nil {
		return err
	}
	stamps := regexp.MustCompile(`(?:Time|Timestamp)":(\d{13})\b`).FindAllSubmatchIndex(original, -1)
	for n := 0; err == nil && float64(n*len(original)) < size; n++ {
		text := bytes.Clone(original)
		for _, at := range stamps {
			stamp := text[at[2]:at[3]]
			millis, _ := strconv.ParseInt(string(stamp), 10, 64) // it is all digits
			copy(stamp, strconv.FormatInt(millis+copyDelay(n).Milliseconds(), 10))
		}
		text = bytes.ReplaceAll(onRack(text, n), []byte("application_"), fmt.Append(nil, "application_", n))
		err = writeFile(filepath.Join(dir, fmt.Sprint("application_", n)), text)
	}
	return err
}
