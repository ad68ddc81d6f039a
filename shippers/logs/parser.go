// Package logs turns the lines of a running application's log into task
// events. It does no I/O and reads no clock, so a line gives the same events
// whether it was tailed, relayed or read from an archive.
package logs

import (
	"bytes"
	"regexp"
	"time"

	"laggard/topics"
)

// MaxLine is the length in bytes above which readers skip a line. Spark writes
// a whole query plan on one line, and those reach tens of megabytes.
const MaxLine = 64 << 20

// patience is how many lines may pass before a log is taken to be foreign.
const patience = 2000

// A format is one framework's way of logging its attempts.
type format struct {
	name string
	// openings begin the messages that are logged once, before any attempt.
	openings []string
	// worker is the logger that gives away the log of one of its task containers.
	worker string
	// recognise returns a reader, and names the ledger, if r is of this format.
	recognise func(r record, l *ledger) reader
}

// A reader enters what a record tells into the ledger that it was made with.
type reader interface{ read(r record) }

func formats() []format {
	return []format{
		mapReduceFormat(),
		tezFormat(),
		sparkFormat(),
	}
}

var followed = regexp.MustCompile(`^(syslog|stderr|stdout|syslog_dag_\d+_\d+_\d+)$`)

// Followed reports whether a file of this name in a container's folder may be
// a log that a [Parser] reads.
func Followed(fileName string) bool { return followed.MatchString(fileName) }

// Parser reads one log. If another begins in the same stream, as after cat, it
// ends the first and goes on with the second.
type Parser struct {
	formats []format
	stamps  stamps
	ledger  ledger
	reader  reader
	format  string
	doubt   int // lines read without recognising the log
}

// NewParser returns a parser for stamps written in zone; nil means local time.
func NewParser(zone *time.Location) *Parser {
	if zone == nil {
		zone = time.Local
	}
	return &Parser{formats: formats(), stamps: stamps{zone: zone}}
}

// Line reads a line without its line end. The events are valid until the next
// call, and have no Cluster.
func (p *Parser) Line(line []byte) []topics.TaskEvent {
	p.ledger.out = p.ledger.out[:0]
	if p.reader == nil {
		p.doubt++
		line = bytes.TrimPrefix(line, []byte("\ufeff"))
	}
	at, rest, ok := p.stamps.cut(line)
	if !ok {
		return nil
	}
	r := splitRecord(rest)
	if p.reader != nil && p.opensAnother(r) {
		p.ledger.end()
		p.ledger = ledger{out: p.ledger.out}
		p.reader, p.format, p.doubt = nil, "", 0
	}
	p.ledger.stamp = at
	if p.reader == nil {
		p.recognise(r)
	}
	if p.reader != nil && !p.ledger.ended {
		if len(p.ledger.held) > 0 {
			p.ledger.settle(at.Add(-longestHold))
		}
		p.reader.read(r)
	}
	return p.ledger.out
}

func (p *Parser) opensAnother(r record) bool {
	for i := range p.formats {
		for _, opening := range p.formats[i].openings {
			if starts(r.message, opening) {
				return true
			}
		}
	}
	return false
}

func (p *Parser) recognise(r record) {
	for _, f := range p.formats {
		if p.reader = f.recognise(r, &p.ledger); p.reader != nil {
			p.format = f.name
			return
		}
		if r.from(f.worker) {
			p.doubt = patience
		}
	}
}

// Format names the kind of log. It is empty until the log is recognised.
func (p *Parser) Format() string { return p.format }

// Foreign reports whether the log is by now known not to be a scheduler's.
func (p *Parser) Foreign() bool {
	return p.reader == nil && p.doubt >= patience && p.ledger.announced == ""
}

// Source returns the Source and Job of the log's events, once it is recognised.
func (p *Parser) Source() (source, job string) { return p.ledger.source, p.ledger.job }

// Clock returns the last stamp read, or the last event's time if that is later.
func (p *Parser) Clock() time.Time { return p.ledger.now() }

// Ended reports whether the SourceEnded event has been given.
func (p *Parser) Ended() bool { return p.ledger.ended }

// End returns the SourceEnded event of a recognised log that has not given it.
func (p *Parser) End() []topics.TaskEvent {
	p.ledger.out = p.ledger.out[:0]
	p.ledger.end()
	return p.ledger.out
}
