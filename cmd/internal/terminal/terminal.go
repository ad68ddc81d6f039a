// Package terminal keeps text safe and aligned for a terminal.
package terminal

import (
	"strconv"
	"strings"
	"unicode"
)

// Safe escapes what a terminal would obey. Host, file and process names are
// other people's text.
func Safe(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
