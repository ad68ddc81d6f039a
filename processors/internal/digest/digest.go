// Package digest stands a number in for names, which would take more memory than the rest of the rules' state.
package digest

import "github.com/cespare/xxhash/v2"

// Of hashes names in their order. Checkpoints hold the result, so it must not change.
func Of(names ...string) (sum uint64) {
	for _, name := range names {
		sum = sum*31 + xxhash.Sum64String(name)
	}
	return sum
}
