package hadoopfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

type local struct{}

func (local) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

func (local) List(path string, visit func(fs.FileInfo)) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return list(folder.Readdir, visit)
}

func (local) Open(path string) (io.ReadSeekCloser, int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() { // opening a pipe would block
		return nil, 0, &fs.PathError{Op: "open", Path: path, Err: errors.New("it is not a regular file")}
	}
	file, err := os.Open(path)
	return file, info.Size(), err
}

func list(readdir func(n int) ([]fs.FileInfo, error), visit func(fs.FileInfo)) error {
	for {
		page, err := readdir(listPage)
		for _, info := range page {
			visit(info)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
