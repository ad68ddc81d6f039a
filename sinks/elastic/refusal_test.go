package elastic

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyADocumentsOwnFaultSetsItAside(t *testing.T) {
	const shards = "Validation Failed: 1: this action would add [2] shards, but this cluster currently has [1000]/[1000] maximum normal shards open;"
	for _, c := range []struct {
		status             int
		kind, reason       string
		alone, amongOthers bool
	}{
		{400, "validation_exception", shards, false, false},
		{400, "illegal_argument_exception", shards, false, false},
		{400, "index_closed_exception", "closed", false, false},
		{400, "mapper_parsing_exception", "Failed to parse mapping: analyzer [x] has not been configured", false, false},
		{400, "document_parsing_exception", "[1:9] failed to parse: Limit of total fields [9] has been exceeded", false, false},
		{400, "strict_dynamic_mapping_exception", "mapping set to strict", false, false},
		{400, "illegal_argument_exception", "Number of documents in the shard cannot exceed [2147483519]", false, false},
		{403, "cluster_block_exception", "index read-only", false, false},
		{404, "index_not_found_exception", "no such index and [action.auto_create_index] is [false]", false, false},
		{429, "cluster_block_exception", "disk usage exceeded flood-stage watermark", false, false},
		{400, "illegal_argument_exception", "pipeline with id [x] does not exist", false, true},
		{400, "some_new_exception", "", false, true},
		{400, "document_parsing_exception", "[1:9] failed to parse field [laggard.verdict.peers] of type [integer]", true, true},
		{400, "mapper_parsing_exception", "failed to parse field [laggard.verdict.peers] of type [integer]", true, true},
		{400, "illegal_argument_exception", `Document contains at least one immense term in field="host.name"`, true, true},
	} {
		r := result{Status: c.status}
		r.Error.Type, r.Error.Reason = c.kind, c.reason
		assert.Equal(t, [2]bool{c.alone, c.amongOthers}, [2]bool{r.hopeless(false), r.hopeless(true)}, "%s: %s", c.kind, c.reason)
	}
}
