package follow

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"laggard/shippers/logs"
)

// A quiet candidate forgets its parser after this long, and is read from the
// start if it ever grows again.
const candidateMemory = time.Minute

// A candidate is a file in a container's folder that may be a scheduler's log.
// Most are not, so none is held open before it is recognised.
type candidate struct {
	name    string
	size    int64
	decided bool
	source  *source
}

func (d *folder) consider(name string) {
	if logs.Followed(name) && !slices.ContainsFunc(d.files, func(c candidate) bool { return c.name == name }) {
		d.files = append(d.files, candidate{name: name})
	}
}

func (f *Follower) probe(d *folder, now time.Time) error {
	for i := range d.files {
		c := &d.files[i]
		if c.decided {
			continue
		}
		path := filepath.Join(d.path, c.name)
		info, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if info.Size() != c.size {
			f.touch(d, info, now)
			if err := f.try(d, c, path, info, now); err != nil {
				return err
			}
			c.size = info.Size()
		}
		if now.Sub(d.active) > candidateMemory {
			c.source = nil
		}
	}
	return nil
}

// try reads a candidate that has changed, until it is recognised or foreign.
func (f *Follower) try(d *folder, c *candidate, path string, info fs.FileInfo, now time.Time) error {
	delivered, known := f.checkpoint.Logs[path]
	if delivered.Ended {
		c.decided = true
		f.understand(d)
		return nil
	}
	if !known && !f.polled && info.ModTime().Before(f.checkpoint.Since) {
		return nil
	}
	if c.source == nil {
		c.source = &source{tail: tail{path: path}, parser: logs.NewParser(f.zone), delivered: delivered}
	}
	s := c.source
	if err := s.tail.refresh(now); err != nil {
		return err
	}
	f.read(s, now)
	if s.parser.Format() == "" {
		s.tail.close()
		if s.foreign() {
			c.decided, c.source = true, nil
		}
		return nil
	}
	c.decided, c.source = true, nil
	f.understand(d)
	f.log.Info("following a log", "path", path, "format", s.parser.Format())
	if f.advance(s, now) {
		f.sources = append(f.sources, s)
	}
	return nil
}
