// Package recordings keeps an import path working.
//
// Deprecated: use [laggard/shippers/replay/recording].
package recordings

import "laggard/shippers/replay/recording"

// Demo is [recording.Demo].
var Demo = recording.Demo
