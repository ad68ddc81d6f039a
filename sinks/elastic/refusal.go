package elastic

import (
	"net/http"
	"strings"
)

// result is the server's answer for one document.
type result struct {
	Status int `json:"status"`
	Error  struct {
		Type   string `json:"type"`
		Reason string `json:"reason"`
	} `json:"error"`
}

// tooLarge is our own error type, for a document that no request can carry.
const tooLarge = "too_large"

func (r result) stored() bool { return r.Status == http.StatusOK || r.Status == http.StatusCreated }

// repeated holds if the document is there already, or a newer one.
func (r result) repeated() bool { return r.Status == http.StatusConflict }

// hopeless holds if the document itself is at fault. Status 400 does not show that: it is also
// the answer of a cluster at its shard limit, of a closed index, a broken template, a missing
// pipeline and an alias with no write index. An operator can mend those while the records wait.
// indexWorks says that the same request stored other documents in that index.
func (r result) hopeless(indexWorks bool) bool {
	says := func(text string) bool { return strings.Contains(r.Error.Reason, text) }
	switch {
	case r.Status != http.StatusBadRequest:
		return false
	case says("Validation Failed"), says("Limit of "), says("Failed to parse mapping"), says("Number of documents in the"),
		r.Error.Type == "index_closed_exception", r.Error.Type == "strict_dynamic_mapping_exception":
		return false
	}
	return indexWorks || says("immense term") || says("is too large, must be") ||
		r.Error.Type == "document_parsing_exception" || r.Error.Type == "mapper_parsing_exception" || r.Error.Type == tooLarge
}
