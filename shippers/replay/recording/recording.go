// Package recording holds the one lab run that is built into the binary.
package recording

import "embed"

// Demo is run 05, in which a worker is slowed and then recovers.
//
//go:embed logs/05.log.gz samples/05.jsonl.gz
var Demo embed.FS
