package logs

import (
	"fmt"
	"time"
)

// Zone returns the named zone of a log's stamps, or the local one for no name.
func Zone(name string) (*time.Location, error) {
	if name == "" {
		return time.Local, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("zone %q: use a name such as UTC or Europe/Berlin", name)
	}
	return zone, nil
}

// stamps reads the stamps of one log. They carry no zone, so the hour that
// repeats when summer time ends is told apart by the stamp before it.
type stamps struct {
	zone   *time.Location
	text   []byte    // the last stamp up to its seconds, which most lines share
	minute time.Time // what text stands for
}

// cut splits a line after its stamp: Hadoop's "2026-03-01 09:30:05,123" or
// Spark's "26/03/01 09:30:05".
func (s *stamps) cut(line []byte) (at time.Time, rest []byte, ok bool) {
	var layout string
	switch {
	case len(line) < 24:
		return at, nil, false
	case line[4] == '-' && line[10] == ' ':
		layout = "2006-01-02 15:04:"
	case line[4] == '-' && line[10] == 'T':
		layout = "2006-01-02T15:04:"
	case line[2] == '/':
		layout = "06/01/02 15:04:"
	default:
		return at, nil, false
	}
	text, rest := line[:len(layout)], line[len(layout):]
	seconds, ok := digits(rest[:2])
	if !ok || seconds > 60 {
		return at, nil, false
	}
	millis := 0
	if rest = rest[2:]; rest[0] == ',' || rest[0] == '.' {
		if millis, ok = digits(rest[1:4]); !ok {
			return at, nil, false
		}
		rest = rest[4:]
	}
	if string(text) != string(s.text) {
		wall, err := time.Parse(layout, string(text))
		if err != nil || wall.Year() < 2000 || wall.Year() > 2200 {
			return at, nil, false
		}
		s.text, s.minute = append(s.text[:0], text...), nearest(wall, s.zone, s.minute)
	}
	return s.minute.Add(time.Duration(seconds*1000+millis) * time.Millisecond), rest, true
}

func digits(b []byte) (n int, ok bool) {
	for _, c := range b {
		if c < '0' || c > '9' {
			return 0, false
		}
		n = n*10 + int(c-'0')
	}
	return n, true
}

// nearest returns the instant closest to previous at which clocks in zone showed wall.
func nearest(wall time.Time, zone *time.Location, previous time.Time) time.Time {
	offset := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	const day = 24 * time.Hour
	was, becomes := offset(wall.Add(-day)), offset(wall.Add(day))
	early, late := wall.Add(-was), wall.Add(-becomes)
	if offset(late) == becomes && (offset(early) != was || late.Sub(previous).Abs() < early.Sub(previous).Abs()) {
		return late
	}
	return early
}
