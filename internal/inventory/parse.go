package inventory

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"laggard/topics"
)

// maxFileBytes holds 100,000 hosts with room to spare.
const maxFileBytes = 16 << 20

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, encoding.BOMOverride(transform.Nop)), maxFileBytes+1))
	if len(text) > maxFileBytes {
		return "", fmt.Errorf("it is over %d MiB, so it is no list of hosts", maxFileBytes>>20)
	}
	return string(text), err
}

// rows returns each line's words, without its comment.
func rows(text string) (all [][]string) {
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		line, _, _ = strings.Cut(line, "#")
		all = append(all, strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;"`, r) }))
	}
	return all
}

// addHosts reads either form of YARN's exclude file: plain names, or XML.
func (t *table) addHosts(text string) error {
	if strings.HasPrefix(strings.TrimSpace(text), "<") {
		var list struct {
			Names []string `xml:"host>name"`
		}
		decoder := xml.NewDecoder(strings.NewReader(text))
		decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // it is text by now
		if err := decoder.Decode(&list); err != nil {
			return err
		}
		text = strings.Join(list.Names, "\n")
	}
	for _, row := range rows(text) {
		for _, host := range row {
			t.set(topics.HostName(host), "")
		}
	}
	return nil
}

func (t *table) addRacks(text string) error {
	for i, row := range rows(text) {
		switch len(row) {
		case 0:
		case 2:
			t.set(topics.HostName(row[0]), row[1])
		default:
			return fmt.Errorf("line %d: write a host and its rack, such as `worker-3 /rack-1`, or begin the line with #", i+1)
		}
	}
	return nil
}
