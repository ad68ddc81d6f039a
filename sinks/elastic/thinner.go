package elastic

import (
	"slices"
	"sync"
)

// maxHosts bounds the thinner's memory when host names come and go.
const maxHosts = 200_000

// thinner spares the server the samples that it would refuse as repeats. What
// is stored does not depend on it, so it may forget at any time.
type thinner struct {
	mu     sync.Mutex
	latest map[string]string // by host, the id of the sample stored last
}

// thin keeps the first document of each id, unless that id is known to be stored.
func (t *thinner) thin(docs []document) []document {
	t.mu.Lock()
	defer t.mu.Unlock()
	seen := map[string]bool{}
	return slices.DeleteFunc(docs, func(doc document) bool {
		repeat := seen[doc.id] || t.latest[doc.record.Key()] == doc.id
		seen[doc.id] = true
		return repeat
	})
}

func (t *thinner) remember(stored []document) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.latest == nil || len(t.latest) > maxHosts {
		t.latest = map[string]string{}
	}
	for _, doc := range stored {
		t.latest[doc.record.Key()] = doc.id
	}
}
