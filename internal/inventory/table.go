package inventory

import "laggard/internal/naming"

// table maps hosts to what is said of them. Its zero value is empty.
type table struct {
	rules  naming.Rules
	values map[string]string
	// full has the one entry that a short name may stand for. It is empty if there are several.
	full map[string]string
	// book is asked only if an entry is an address. It may be nil.
	book       *addressBook
	hasAddress bool
}

func (t *table) set(host, value string) {
	if t.values == nil {
		t.values, t.full = map[string]string{}, map[string]string{}
	}
	host = t.rules.Name(host)
	t.values[host], t.hasAddress = value, t.hasAddress || naming.IsAddress(host)
	if short, ok := naming.Short(host); ok {
		if other, seen := t.full[short]; seen && other != host {
			host = ""
		}
		t.full[short] = host
	}
}

// find also takes an entry that leaves out the host's domain, adds one, or gives its address.
func (t *table) find(host string) (string, bool) {
	if value, ok := t.values[host]; ok {
		return value, true
	}
	other, full := naming.Short(host)
	if !full {
		other = t.full[host]
	}
	if value, ok := t.values[other]; ok && other != "" {
		return value, true
	}
	if t.hasAddress && t.book != nil {
		for _, address := range t.book.of(host) {
			if value, ok := t.values[address]; ok {
				return value, true
			}
		}
	}
	return "", false
}
