package archive

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"

	"laggard/shippers/hadoopfs"
)

// addURL takes a file or folder that is named as Hadoop does.
func (f *finder) addURL(ctx context.Context, url string) error {
	at, err := hadoopfs.Parse(url)
	if err != nil {
		return err
	}
	if !at.HDFS {
		return f.add(ctx, at.Path, true)
	}
	if f.services[at.Authority] == nil {
		f.services[at.Authority] = at.FS(ctx, f.hdfs)
	}
	info, err := f.services[at.Authority].Stat(at.Path)
	if err != nil {
		return err
	}
	return f.addRemote(at, info, true)
}

func (f *finder) addRemote(at hadoopfs.Location, info fs.FileInfo, named bool) error {
	files, url := f.services[at.Authority], at.String()
	if f.repeated(url, named) {
		return nil
	}
	if !info.IsDir() {
		open := func() (io.ReadCloser, error) {
			r, _, err := files.Open(at.Path)
			return r, err
		}
		f.seen[url] = len(f.files)
		f.files = append(f.files, file{path: url, size: info.Size(), named: named, changed: info.ModTime(), remote: open})
		return nil
	}
	f.seen[url] = -1
	var entries []fs.FileInfo
	if err := files.List(at.Path, func(info fs.FileInfo) { entries = append(entries, info) }); err != nil {
		return err
	}
	for _, info := range entries {
		child := at
		child.Path = path.Join(at.Path, info.Name())
		if err := f.addRemote(child, info, false); isOutage(err) {
			return err
		} else if err != nil {
			f.skipped = append(f.skipped, Skip{child.String(), cause(err).Error()})
		}
	}
	return nil
}

// isOutage tells HDFS failing from one file being shut or gone. A verdict without what it held could mislead.
func isOutage(err error) bool {
	return err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist)
}
