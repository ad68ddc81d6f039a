package kibana

// ofLayer names the layer that a part of a chart draws.
type ofLayer struct {
	ID   string `json:"layerId"`
	Type string `json:"layerType"`
}

func dataLayer(index int) ofLayer { return ofLayer{layerID(index), "data"} }

type legend struct {
	Visible  bool   `json:"isVisible"`
	Position string `json:"position"`
	Type     string `json:"type,omitzero"`
}

// number shows the layer's one measure.
func number(query string, l layer) lens {
	return lens{kind: "lnsMetric", query: query, layers: []layer{l}, shape: struct {
		ofLayer
		Value string `json:"metricAccessor"`
	}{dataLayer(0), columnID(0, 0)}}
}

// xy puts each layer's last bucket column on the x axis. One before it splits the series.
func xy(seriesType string, layers ...layer) lens {
	type series struct {
		ofLayer
		SeriesType string   `json:"seriesType"`
		Split      string   `json:"splitAccessor,omitzero"`
		X          string   `json:"xAccessor"`
		Y          []string `json:"accessors"`
	}
	var all []series
	for i, l := range layers {
		s := series{ofLayer: dataLayer(i), SeriesType: seriesType}
		for j, c := range l.columns {
			if c.Bucketed {
				s.Split, s.X = s.X, columnID(i, j)
			} else {
				s.Y = append(s.Y, columnID(i, j))
			}
		}
		all = append(all, s)
	}
	type axes struct {
		X     bool `json:"x"`
		Left  bool `json:"yLeft"`
		Right bool `json:"yRight"`
	}
	return lens{kind: "lnsXY", layers: layers, shape: struct {
		Layers      []series `json:"layers"`
		SeriesType  string   `json:"preferredSeriesType"`
		Legend      legend   `json:"legend"`
		AxisTitles  axes     `json:"axisTitlesVisibilitySettings"`
		ValueLabels string   `json:"valueLabels"`
		Gaps        string   `json:"fittingFunction"`
		DottedGaps  bool     `json:"emphasizeFitting"`
	}{all, seriesType, legend{Visible: true, Position: "bottom"}, axes{}, "hide", "Linear", true}}
}

const heatMapKind = "lnsHeatmap"

// heatMap takes the layer's columns as rows, time and value.
func heatMap(l layer) lens {
	type grid struct {
		Type       string `json:"type"`
		CellLabels bool   `json:"isCellLabelVisible"`
		XLabels    bool   `json:"isXAxisLabelVisible"`
		YLabels    bool   `json:"isYAxisLabelVisible"`
		XTitle     bool   `json:"isXAxisTitleVisible"`
		YTitle     bool   `json:"isYAxisTitleVisible"`
	}
	return lens{kind: heatMapKind, layers: []layer{l}, shape: struct {
		ofLayer
		Shape  string `json:"shape"`
		Y      string `json:"yAccessor"`
		X      string `json:"xAccessor"`
		Value  string `json:"valueAccessor"`
		Legend legend `json:"legend"`
		Grid   grid   `json:"gridConfig"`
	}{
		dataLayer(0), "heatmap", columnID(0, 0), columnID(0, 1), columnID(0, 2),
		legend{true, "right", "heatmap_legend"}, grid{Type: "heatmap_grid", XLabels: true, YLabels: true},
	}}
}
