package yarn

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"time"

	"laggard/topics"
)

// State is what YARN holds of a node.
type State string

// The states that bear on an incident. A NodeManager that was stopped in good order is in none of them.
const (
	Running         State = "RUNNING"
	Unhealthy       State = "UNHEALTHY"
	Lost            State = "LOST"
	Decommissioning State = "DECOMMISSIONING"
	Decommissioned  State = "DECOMMISSIONED"
)

// connected reports whether the NodeManager still talks to the ResourceManager.
func (s State) connected() bool { return s == Running || s == Unhealthy || s == Decommissioning }

// Node is a host that has, or had, a NodeManager.
type Node struct {
	State State
	Rack  string
	// Report is why it is unhealthy, on one short line.
	Report string
	// Checked is when it last reported on its health.
	Checked time.Time
}

type nodesAnswer struct {
	Nodes envelope[struct {
		Node []struct {
			Host    string `json:"nodeHostName"`
			State   State  `json:"state"`
			Rack    string `json:"rack"`
			Report  string `json:"healthReport"`
			Checked int64  `json:"lastHealthUpdate"`
		} `json:"node"`
	}] `json:"nodes"`
}

// envelope tells YARN's empty list, which is null, from an answer that is not YARN's.
type envelope[T any] struct {
	present bool
	content T
}

func (e *envelope[T]) UnmarshalJSON(data []byte) error {
	e.present = true
	return json.Unmarshal(data, &e.content)
}

func (c *client) nodes(ctx context.Context) (map[string]Node, error) {
	var answer nodesAnswer
	if err := c.get(ctx, "nodes", url.Values{}, &answer); err != nil {
		return nil, err
	}
	if !answer.Nodes.present {
		return nil, errors.New(c.cfg.Addresses[c.active] + " lists no nodes, so it is no ResourceManager")
	}
	nodes := map[string]Node{}
	for _, n := range answer.Nodes.content.Node {
		host, node := topics.HostName(n.Host), Node{n.State, brief(n.Rack), brief(n.Report), time.UnixMilli(n.Checked)}
		if other, seen := nodes[host]; host != "" && (!seen || node.supersedes(other)) {
			nodes[host] = node
		}
	}
	return nodes, nil
}

// supersedes chooses among one host's entries: a NodeManager that restarts on
// another port leaves a lost one behind. An exclusion has no time, and stands.
func (n Node) supersedes(other Node) bool {
	switch {
	case n.State.connected() != other.State.connected():
		return n.State.connected()
	case (n.State == Decommissioned) != (other.State == Decommissioned):
		return n.State == Decommissioned
	}
	return n.Checked.After(other.Checked)
}

// brief makes one short line of a text that a job's or a script's author chose.
func brief(text string) string {
	const most = 200
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return string(runes)
}
