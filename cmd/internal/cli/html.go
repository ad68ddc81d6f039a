package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"laggard/processors/analysis"
	"laggard/sinks/web"
	"laggard/topics"
)

// htmlFlag writes an analysis as the page, in one file.
type htmlFlag struct {
	HTML string `name:"html" placeholder:"FILE" help:"Also write the heat map, incidents and charts as one self-contained page. With -, print it in place of the table."`

	store *web.Store
}

// watchers returns what must see the analysis, if the page is wanted.
func (f *htmlFlag) watchers(cluster topics.Cluster) []analysis.Watcher {
	if f.HTML == "" {
		return nil
	}
	f.store = web.NewStore(cluster, web.AllTime)
	return []analysis.Watcher{f.store}
}

func (f *htmlFlag) toStdout() bool { return f.HTML == "-" }

// checkHTML refuses to replace a file that is no page: `--html *.log` would cost the first log.
func (f *htmlFlag) checkHTML() error {
	if !f.toStdout() && holdsOtherData(f.HTML) {
		return fmt.Errorf("--html: %s exists and is no HTML page: name another file, such as report.html", f.HTML)
	}
	return nil
}

func (f *htmlFlag) writeHTML(stdout io.Writer) error {
	switch {
	case f.HTML == "":
		return nil
	case f.toStdout():
		return f.store.WriteHTML(stdout)
	}
	var page bytes.Buffer
	if err := f.store.WriteHTML(&page); err != nil {
		return err
	}
	if err := os.WriteFile(f.HTML, page.Bytes(), 0o666); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	return nil
}

func holdsOtherData(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	const doctype = "<!doctype html"
	head := make([]byte, len(doctype))
	_, _ = file.Read(head) // what cannot be read is no page
	return !bytes.EqualFold(head, []byte(doctype))
}
