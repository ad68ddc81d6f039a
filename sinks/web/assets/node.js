// The chosen node against its peers.

/** Each resource's title, and the least share that its scale reaches. @type {[string, string, number][]} */
const RESOURCES = [
  ["cpu", "CPU busy", 1], ["memory", "Memory used", 1], ["io", "Busiest disk", 1],
  ["cpu_stall", "Waiting for CPU", 0.2], ["memory_stall", "Waiting for memory", 0.2], ["io_stall", "Waiting for I/O", 0.2],
  ["retransmits", "TCP sent again", 0.02],
];

/** @type {(value: number) => string} */
const plain = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;
/** @type {(share: number) => string} */
const percent = (share) => `${Number((100 * share).toFixed(share < 0.1 ? 1 : 0))}%`;

/** @type {(c: Comparison) => Pick<Plot, "own"|"peers"|"band">} */
const against = (c) => ({ own: c.node, peers: c.median, band: [c.low, c.high] });

/** @param {Charts} charts */
function peersInWords({ node, charted_peers }) {
  const kind = node.fallback ? " of any hardware, as too few are like it" : node.group ? ` (${node.group})` : "";
  const tested = node.peers ? `Tested against ${counted(node.peers, "peer")}` : "Not tested against any peer";
  return charted_peers === node.peers ? tested + kind : `${tested}; charted beside ${counted(charted_peers, "node")}${kind}`;
}

/** @type {(shape: SVGElement, label: string) => HTMLElement} */
const key = (shape, label) => html("span", {}, svg("svg", {}, shape), label);

/** @param {string} host @param {?Charts} charts @param {string} excuse why there are none */
function drawNode(host, charts, excuse) {
  const panel = byId("node-panel");
  panel.hidden = !host;
  if (!charts) return panel.replaceChildren(html("h2", {}, host), quiet(excuse));
  /** @type {Plot[]} */
  const plots = [
    { title: "Logical count: its latest work, in maps", own: charts.count, peers: charts.expected, wide: true, format: plain },
    { title: "t-score: how surely it is behind", ...against(charts.score), limit: charts.threshold, wide: true, format: plain },
  ];
  for (const [name, title, top] of RESOURCES) {
    const comparison = charts.resources[name];
    const dull = name === "retransmits" && known(comparison?.node).every((share) => share < 0.004);
    if (comparison && !dull) plots.push({ title, top, ...against(comparison), format: percent });
  }
  const frames = plots.map((plot) => html("figure", { class: plot.wide ? "wide" : "" }));
  const stroke = { d: "M1,8H17" }, area = { y: 2, width: 18, height: 12 };
  panel.replaceChildren(
    html("div", { class: "bar" }, html("h2", {}, host, " ", rowBadge(charts.node)), quiet(peersInWords(charts))),
    remark(charts.node) ? html("p", { class: "remark" }, remark(charts.node)) : "",
    html("p", { class: "legend" },
      key(svg("path", { class: "own", ...stroke }), "this node"),
      key(svg("path", { class: "peers", ...stroke }), "peers"),
      key(svg("rect", { class: "band", ...area }), "middle 80% of peers"),
      key(svg("path", { class: "limit", ...stroke }), "threshold"),
      key(svg("rect", { class: "faulty", ...area }), "while faulty")),
    html("div", { class: "charts" }, ...frames),
    plots.length > 2 ? "" : quiet("There are no host samples of this node from this time, so no CPU, memory or I/O to show."));
  plots.forEach((plot, i) => drawChart(frames[i], charts, plot));
}
