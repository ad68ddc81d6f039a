// Package tense retells an incident's sentence for after the recovery. Records
// keep the sentence as it was first told, so this is done where they are shown.
package tense

import (
	"regexp"
	"strings"

	"laggard/topics"
)

// Sentence returns the incident's sentence, in the past if the node has
// recovered. A withdrawn incident's fault may well go on.
func Sentence(i topics.Incident) string {
	if i.Change == topics.Resolved {
		return Past(i.Reason)
	}
	return i.Reason
}

var (
	phrases = strings.NewReplacer(
		" runs tasks ", " ran tasks ",
		" has a logical count ", " had a logical count ",
		" has started no task since", " started no task for a time",
		" too few are like it", " too few were like it",
		"; tasks wait for ", "; tasks waited for ",
		"; the CPU waits for ", "; the CPU waited for ",
		" are sent again", " were sent again",
		" look like its peers'", " looked like its peers'",
		"; its samples show no fault", "; its samples showed no fault",
		"; its last sample shows no fault, but is ", "; its last sample showed no fault, but was ",
		"; no use is under ", "; no use was under ",
	)
	// These count only before a figure, since a process's name may hold any word.
	verbs = map[string]string{
		"is": "was", "has": "had", "take": "took", "takes": "took", "steals": "stole", "swaps": "swapped",
		"damages": "damaged", "uses": "used", "holds": "held", "runs at": "ran at", "reads and writes": "read and wrote",
		"spend": "spent", "wait": "waited", "spill": "spilled",
	}
	beforeFigure = regexp.MustCompile(` (runs at|reads and writes|[a-z]+) \d`)
)

// Past puts a sentence of the diagnosis in the past tense.
func Past(sentence string) string {
	return beforeFigure.ReplaceAllStringFunc(phrases.Replace(sentence), func(match string) string {
		verb := match[1 : len(match)-2]
		if past, ok := verbs[verb]; ok {
			return strings.Replace(match, verb, past, 1)
		}
		return match
	})
}
