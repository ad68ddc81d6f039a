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

// A Reading is how a time without a zone is taken in one.
type Reading struct {
	// Offset is the zone's: the one before the change, if Back is not zero.
	Offset time.Duration
	// Back is above zero if clocks showed the time again this much later, and below zero if they skipped it.
	Back   time.Duration
	change time.Time // when they were set, if Back is not zero
}

// ReadingOf looks up wall, which is a clock's face given as UTC.
func ReadingOf(wall time.Time, zone *time.Location) Reading {
	offset := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	const day = 24 * time.Hour
	was, becomes := offset(wall.Add(-day)), offset(wall.Add(day))
	if was == becomes {
		return Reading{Offset: was}
	}
	change, _ := wall.Add(day).In(zone).ZoneBounds()
	switch before, after := wall.Add(-was).Before(change), !wall.Add(-becomes).Before(change); {
	case before == after:
		return Reading{Offset: was, Back: was - becomes, change: change.UTC()}
	case after:
		return Reading{Offset: becomes}
	}
	return Reading{Offset: was}
}

// Stamp returns the time of a stamp, or zero. Of a repeated hour it takes the
// second pass, unless that was still to come when the stamp was seen.
func Stamp(text string, zone *time.Location, seen time.Time) time.Time {
	s := stamps{zone: zone}
	at, _, _ := s.cut([]byte(text + " INFO"))
	if again := at.Add(s.reading.Back); !s.zoned && again.After(at) && again.Sub(seen) < promptly {
		return again
	}
	return at
}
