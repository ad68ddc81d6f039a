package publish

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"laggard/topics"
)

const (
	segmentName = "%020d-%020d.events"
	blockBytes  = 4096 // what the smallest file takes of a disk
)

// Spool is a folder in which events outlive the shipper while Kafka is away.
type Spool struct {
	Dir      string
	MaxBytes int64
}

// A segment is a file of the events numbered above from, up to and with to.
type segment struct {
	from, to uint64
	bytes    int64
}

func (s Spool) path(g segment) string {
	return filepath.Join(s.Dir, fmt.Sprintf(segmentName, g.from, g.to))
}

// list returns what earlier runs left, the oldest first.
func (s Spool) list() (segments []segment, err error) {
	entries, err := os.ReadDir(s.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		var g segment
		if _, err := fmt.Sscanf(entry.Name(), segmentName, &g.from, &g.to); err == nil && g.from < g.to {
			if info, err := entry.Info(); err == nil {
				g.bytes = onDisk(info.Size())
			}
			segments = append(segments, g)
		} else if strings.HasPrefix(entry.Name(), ".") {
			_ = os.Remove(filepath.Join(s.Dir, entry.Name())) // a write that a kill cut short
		}
	}
	return segments, nil
}

// write returns once the events are synced. used is what other segments take.
func (s Spool) write(from uint64, events []topics.TaskEvent, used int64) (segment, error) {
	data := topics.PackEvents(events)
	g := segment{from, from + uint64(len(events)), onDisk(int64(len(data)))}
	if used+g.bytes > s.MaxBytes {
		return g, fmt.Errorf("%s has reached spool_mib", s.Dir)
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return g, err
	}
	return g, renameio.WriteFile(s.path(g), data, 0o600, renameio.WithTempDir(s.Dir))
}

func (s Spool) read(g segment) (events []topics.TaskEvent, err error) {
	data, err := os.ReadFile(s.path(g))
	if err == nil {
		events, err = decodeSegment(data)
	}
	if err == nil && uint64(len(events)) != g.to-g.from {
		err = fmt.Errorf("it holds %d events", len(events))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path(g), err)
	}
	return events, nil
}

// decodeSegment also reads format 1, which is bare gob and never begins with a zero.
func decodeSegment(data []byte) (events []topics.TaskEvent, err error) {
	if bytes.HasPrefix(data, []byte{0}) {
		return topics.UnpackEvents(data)
	}
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&events)
	return events, err
}

// setAside keeps a segment from being removed, under a name that list passes over.
func (s Spool) setAside(g segment) {
	_ = os.Rename(s.path(g), filepath.Join(s.Dir, "unreadable-"+filepath.Base(s.path(g)))) // it may be gone
}

// remove may fail, and then the next run sends those events again.
func (s Spool) remove(segments []segment) {
	for _, g := range segments {
		_ = os.Remove(s.path(g))
	}
}

func onDisk(size int64) int64 { return (size/blockBytes + 1) * blockBytes }
