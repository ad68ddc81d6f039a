package web

import (
	"crypto/sha256"
	_ "embed" // for the assets
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"math"

	"laggard/topics"
)

// chartedInFile is how many nodes have charts in a file, which must fit in a ticket.
const chartedInFile = 100

var (
	//go:embed assets/page.html
	pageHTML string
	//go:embed assets/page.css
	style string
	//go:embed assets/base.js
	baseJS string
	//go:embed assets/overview.js
	overviewJS string
	//go:embed assets/chart.js
	chartJS string
	//go:embed assets/node.js
	nodeJS string
	//go:embed assets/main.js
	mainJS string

	page   = template.Must(template.New("page").Parse(pageHTML))
	script = baseJS + overviewJS + chartJS + nodeJS + mainJS

	// policy is in the page and not in a header, so that it holds for a file too.
	// It lets only our own script run, and lets that turn no string into markup.
	policy = fmt.Sprintf("default-src 'none'; script-src '%s'; style-src '%s'; connect-src 'self'; img-src data:; "+
		"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'", digest(script), digest(style))
)

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// snapshot is the API's answers, for a page that has no server.
type snapshot struct {
	HeatMap heatMap  `json:"heatmap"`
	Charts  []charts `json:"charts"`
}

func writePage(w io.Writer, cluster topics.Cluster, data *snapshot) error {
	return page.Execute(w, struct {
		Cluster  topics.Cluster
		Policy   string
		Style    template.CSS
		Script   template.JS
		Snapshot *snapshot
	}{cluster, policy, template.CSS(style), template.JS(script), data})
}

// WriteHTML writes the page as one file that needs no server.
func (s *Store) WriteHTML(w io.Writer) error {
	all := selection{limit: math.MaxInt, incidents: math.MaxInt}
	data := snapshot{s.heatMap(all, Freshness{Data: "recorded"}), []charts{}}
	for _, n := range data.HeatMap.Nodes[:min(len(data.HeatMap.Nodes), chartedInFile)] {
		if c, ok := s.charts(n.Host); ok {
			data.Charts = append(data.Charts, c)
		}
	}
	return writePage(w, s.cluster, &data)
}
