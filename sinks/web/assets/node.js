// The chosen node: its row, and its charts beside its peers'.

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

/** @param {Detail} detail */
function peersInWords({ node, charted_peers }) {
  const kind = node.fallback ? " of any hardware, as too few are like it" : node.group ? ` (${node.group})` : "";
  const tested = node.peers ? `Tested against ${counted(node.peers, "peer")}` : "Not tested against any peer";
  return charted_peers === node.peers ? tested + kind : `${tested}; charted beside ${counted(charted_peers, "node")}${kind}`;
}

/** @param {Row} row @param {View} view @param {boolean} current */
function drawNodeRow(row, view, current) {
  byId("node-name").replaceChildren(row.host, " ", rowBadge(row, current));
  byId("node-row").replaceChildren(html("div", { class: "row" }, strip(view, row)));
  appendAxis(byId("node-row"), view);
}

/** Returns an incident's line in the menu, and its id. @type {(incident: Incident) => string[]} */
const episodeOf = ({ id, kind, detected_at, cost }) => [`${kind}, ${momentOf(Date.parse(detected_at))}${cost ? `: ${cost.lost}` : ""}`, id];

/** Lists what the timeline can be of. @param {string[][]} episodes @param {string|undefined} lost @param {string} chosen */
function drawEpisodes(episodes, lost, chosen) {
  const menu = /** @type {HTMLSelectElement} */ (byId("episode")), label = counted(episodes.length, "incident") + (lost ? `, ${lost} in all` : "");
  menu.hidden = !episodes.length;
  menu.replaceChildren(new Option("Latest attempts", LATEST), html("optgroup", { label }, ...episodes.map(([text, id]) => new Option(text, id))));
  menu.value = chosen;
}

/** @param {Detail} detail @param {View} view */
function plotsOf(detail, view) {
  /** @type {(series: Series) => Series} */
  const part = (series) => onShow(view, series);
  /** @type {(c: Comparison) => Pick<Plot, "own"|"peers"|"band">} */
  const against = (c) => ({ own: part(c.node), peers: part(c.median), band: [part(c.low), part(c.high)] });
  /** @type {Plot[]} */
  const plots = [
    { title: "Logical count: its work, in typical tasks", own: part(detail.count), peers: part(detail.expected), wide: true, format: plain },
    { title: "t-score: how surely it is behind", ...against(detail.score), limit: part(detail.threshold), wide: true, format: plain },
  ];
  for (const [name, title, top] of RESOURCES) {
    const comparison = detail.resources[name];
    const dull = name === "retransmits" && known(comparison?.node).every((share) => share < 0.004);
    if (comparison && !dull) plots.push({ title, top, ...against(comparison), format: percent });
  }
  return plots;
}

/** The time that all captions tell of, once the reader has chosen one. @type {?number} */
let moment = null;

/** @param {Detail} detail @param {View} view */
function drawCharts(detail, view) {
  byId("charts-panel").hidden = !detail.node.worked_at && !/[^-]/.test(detail.node.marks);
  if (byId("charts-panel").hidden || !view.starts.length) return;
  const plots = plotsOf(detail, view), frames = plots.map((plot) => html("figure", { class: plot.wide ? "wide" : "" }));
  byId("peers").textContent = peersInWords(detail);
  byId("charts").replaceChildren(...frames);
  byId("unsampled").hidden = plots.length > 2;
  const marks = onShow(view, marksOf(detail.node)), slider = /** @type {HTMLInputElement} */ (byId("moment"));
  const captions = plots.map((plot, i) => drawChart(frames[i], view, marks, plot, point));
  /** @param {?number} column @param {boolean} keep */
  function point(column, keep) {
    if (keep && column !== null) moment = view.starts[column];
    const kept = moment !== null && moment >= view.starts[0] && moment < endOf(view) ? columnAt(view, moment) : null, last = view.starts.length - 1;
    for (const caption of captions) caption(column ?? kept);
    fill(slider, { max: last, "aria-valuetext": momentOf(view.starts[kept ?? last] + view.step) }, []).valueAsNumber = kept ?? last;
  }
  slider.oninput = () => {
    // At its right end, it follows the latest again.
    moment = null;
    point(slider.value === slider.max ? null : slider.valueAsNumber, true);
  };
  point(null, false);
}
