package eval

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// page is a Markdown text in the making.
type page struct{ strings.Builder }

func (p *page) heading(title string) { p.text("### %s", title) }

func (p *page) text(format string, args ...any) { fmt.Fprintf(p, format+"\n\n", args...) }

func (p *page) table(header []string, rows [][]string) {
	escape := strings.NewReplacer("|", `\|`, "\n", " ")
	line := func(cells []string) {
		for _, cell := range cells {
			p.WriteString("| " + escape.Replace(cell) + " ")
		}
		p.WriteString("|\n")
	}
	line(header)
	p.WriteString(strings.Repeat("|---", len(header)) + "|\n")
	for _, cells := range rows {
		line(cells)
	}
	p.WriteString("\n")
}

// figure gives a dash where there was nothing to measure.
func figure(v float64, decimals int) string {
	switch {
	case math.IsNaN(v):
		return "-"
	case math.IsInf(v, 1):
		return "never"
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

func outOf(part, whole int) string { return fmt.Sprintf("%d of %d", part, whole) }

func percent(share float64) string {
	if math.IsNaN(share) {
		return "-"
	}
	return figure(100*share, 1) + "%"
}

func clock(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Format(time.TimeOnly)
}
