package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// recordings is a folder of truth.csv, which begins with header, and of each run's logs and samples.
type recordings struct{ dir, header string }

func (r recordings) path(part ...string) string {
	return filepath.Join(r.dir, filepath.Join(part...))
}

// rows are the lines of truth.csv below its header.
func (r recordings) rows() ([]string, error) {
	text, err := os.ReadFile(r.path("truth.csv"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	lines := strings.Fields(strings.TrimPrefix(string(text), "\ufeff"))
	if len(lines) == 0 || lines[0] != r.header {
		return nil, fmt.Errorf("%s does not begin with %s: name another folder with -out", r.path("truth.csv"), r.header)
	}
	return lines[1:], nil
}

// names lists the runs that are recorded.
func (r recordings) names() ([]string, error) {
	rows, err := r.rows()
	for i, row := range rows {
		rows[i], _, _ = strings.Cut(row, ",")
	}
	return rows, err
}

// add writes the truth last, so that a run is either whole or not recorded.
func (r recordings) add(name, row string, samples []byte) error {
	rows, err := r.rows()
	err = errors.Join(err, writeGzip(r.path("samples", name+".jsonl.gz"), samples))
	if err != nil {
		return err
	}
	rows = append(rows, row)
	slices.Sort(rows)
	if err := writeFile(r.path("truth.csv.partial"), r.header+"\n"+strings.Join(rows, "\n")+"\n"); err != nil {
		return err
	}
	return os.Rename(r.path("truth.csv.partial"), r.path("truth.csv"))
}

func writeGzip(path string, content []byte) error {
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if err != nil {
		return err
	}
	_, err = w.Write(content)
	return errors.Join(err, w.Close(), writeFile(path, packed.String()))
}
