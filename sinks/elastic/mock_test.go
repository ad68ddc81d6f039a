package elastic

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
)

// mock keeps documents as a search server does, and fails when told to.
type mock struct {
	// refuse returns a status with which to fail a whole request, or zero.
	refuse func(*http.Request) int
	// fail returns a status and an error type with which to fail an item, or zero.
	fail func(source string) (int, string)

	mu        sync.Mutex
	templates map[string]bool
	docs      map[target]mockDoc
	items     int
}

type mockDoc struct {
	version int
	source  string
}

func newMock() *mock {
	return &mock{
		refuse: func(*http.Request) int { return 0 }, fail: func(string) (int, string) { return 0, "" },
		templates: map[string]bool{}, docs: map[target]mockDoc{},
	}
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if status := m.refuse(r); status != 0 {
		http.Error(w, "refused", status)
		return
	}
	if name, ok := strings.CutPrefix(r.URL.Path, "/_index_template/"); ok {
		m.templates[name] = true
	}
	if prefix, ok := strings.CutSuffix(r.URL.Path[1:], "*/_settings/index.creation_date"); ok {
		indices := map[string]json.RawMessage{}
		for place := range m.docs {
			if strings.HasPrefix(place.Index, prefix) {
				indices[place.Index] = json.RawMessage(fmt.Sprintf(`{"settings":{"index.creation_date":"%d"}}`, time.Now().UnixMilli()))
			}
		}
		_ = json.NewEncoder(w).Encode(indices)
		return
	}
	var items []string
	for lines := bufio.NewScanner(r.Body); r.URL.Path == "/_bulk" && lines.Scan(); {
		var line map[string]target
		if err := json.Unmarshal(lines.Bytes(), &line); err != nil || !lines.Scan() {
			http.Error(w, "malformed", http.StatusBadRequest)
			return
		}
		for op, at := range line {
			status, kind := m.put(at, lines.Text())
			items = append(items, fmt.Sprintf(`{%q:{"status":%d,"error":{"type":%q,"reason":"as told"}}}`, op, status, kind))
		}
	}
	if items == nil {
		fmt.Fprint(w, "{}")
		return
	}
	fmt.Fprintf(w, `{"items":[%s]}`, strings.Join(items, ","))
}

func (m *mock) put(at target, source string) (int, string) {
	m.items++
	if status, kind := m.fail(source); status != 0 {
		return status, kind
	}
	place := target{Index: at.Index, ID: at.ID}
	if old, exists := m.docs[place]; exists && old.version >= at.Version {
		return http.StatusConflict, "version_conflict_engine_exception"
	}
	m.docs[place] = mockDoc{at.Version, source}
	return http.StatusCreated, ""
}

func (m *mock) stored() (all []stored) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for place, doc := range m.docs {
		all = append(all, stored{place.Index, doc.source})
	}
	return all
}

// locked runs f while no request is being served.
func (m *mock) locked(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f()
}
