package lost

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"laggard/internal/yarn"
)

func TestEachLossIsToldOnceAndAnOldOneNever(t *testing.T) {
	now, told := time.Now(), map[string]bool{}
	tell := func(a yarn.State) (said []string) {
		for _, e := range news(yarn.View{Asked: now, Nodes: map[string]yarn.Node{
			"a": {State: a, Checked: now}, "old": {State: yarn.Lost, Checked: now.AddDate(0, 0, -2)}, "drained": {State: yarn.Decommissioned, Checked: now},
		}}, told) {
			said = append(said, string(e.Action)+" "+e.Host)
		}
		return said
	}
	lost := []string{"node_lost a", "source_ended "}
	assert.Equal(t, lost, tell(yarn.Unhealthy))
	assert.Empty(t, tell(yarn.Lost))
	assert.Empty(t, tell(yarn.Running))
	assert.Equal(t, lost, tell(yarn.Lost))
}
