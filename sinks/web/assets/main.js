// Where the data comes from, and when the page is drawn.

const ROWS = 20, INCIDENTS = 100, POLL_MILLIS = 2000, PATIENCE_MILLIS = 8000;

/** @typedef {{heatMap(match: string, offset: number): Promise<HeatMap>, charts(host: string): Promise<?Charts>, excuse: string}} Source */

/** Paths are relative, so that the page works under a proxy's prefix. @param {string} path @param {Record<string, string>} query */
async function ask(path, query) {
  const response = await fetch(`api/v1/${path}?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(PATIENCE_MILLIS) });
  if (response.status === 404 && path === "node") return null;
  if (!response.ok) throw new Error(`status ${response.status}`);
  return response.json();
}

/** @type {Source} */
const server = {
  heatMap: (match, offset) => ask("heatmap", { match, offset: String(offset), limit: String(ROWS) }),
  charts: (host) => ask("node", { host }),
  excuse: "There is no recent verdict on this host.",
};

/** @type {(saved: {heatmap: HeatMap, charts: Charts[]}) => Source} */
const file = ({ heatmap, charts }) => ({
  async heatMap(match, offset) {
    /** @type {(item: {host: string}) => boolean} */
    const matches = ({ host }) => host.includes(match.trim().toLowerCase());
    const nodes = heatmap.nodes.filter(matches), incidents = heatmap.incidents.filter(matches);
    return { ...heatmap, matched_nodes: nodes.length, nodes: nodes.slice(offset, offset + ROWS), matched_incidents: incidents.length, incidents: incidents.slice(0, INCIDENTS) };
  },
  charts: async (host) => charts.find(({ node }) => node.host === host) ?? null,
  excuse: `This file has charts of the ${counted(charts.length, "worst node")} only.`,
});

const snapshot = JSON.parse(byId("snapshot").textContent ?? "null");
const source = snapshot ? file(snapshot) : server;
const search = /** @type {HTMLInputElement} */ (byId("match"));
let offset = 0, asked = 0, shown = 0, answeredAt = Date.now();
/** @type {?HeatMap} */
let latest = null;
/** @type {Map<Function, string>} */
const drawn = new Map();

/**
 * Draws a part only if it has changed, so that text can be selected and copied.
 * @template {unknown[]} A
 * @param {(...data: A) => void} draw @param {A} data
 */
function update(draw, ...data) {
  const text = JSON.stringify(data);
  if (drawn.get(draw) !== text) draw(...data);
  drawn.set(draw, text);
}

/** @param {HeatMap|{data: string, notice: string, full?: boolean}} state */
function drawNotice({ data, notice, full }) {
  const words = [notice, full ? "There are more hosts than the page can hold, so some are missing." : ""].join(" ").trim();
  document.body.classList.toggle("stale", ["loading", "cut_off", "idle", "unanswered"].includes(data));
  byId("notice").hidden = !words;
  byId("notice").replaceChildren(...withCode(words));
}

/** @param {HeatMap} map */
function drawPaging(map) {
  const paged = map.matched_nodes > ROWS;
  byId("range").textContent = paged ? `${figure(offset + 1)}–${figure(offset + map.nodes.length)} of ${figure(map.matched_nodes)}` : "";
  byId("previous").hidden = byId("next").hidden = !paged;
  byId("previous").toggleAttribute("disabled", offset === 0);
  byId("next").toggleAttribute("disabled", offset + ROWS >= map.matched_nodes);
  search.hidden = nodeCount(map) <= FEW && !search.value;
  byId("incident-count").textContent = `${figure(map.open_incidents)} open`;
}

function chosenHost() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return location.hash.slice(1); // typed by hand, with a stray %
  }
}

async function refresh() {
  const turn = ++asked;
  let map, host, charts;
  try {
    map = await source.heatMap(search.value, offset);
    host = chosenHost() || (map.nodes[0]?.host ?? "");
    charts = host ? await source.charts(host) : null;
  } catch {
    if (turn < shown) return;
    if (!latest) return drawNotice({ data: "unanswered", notice: "Laggard does not answer." });
    drawHeader({ ...latest, data: "unanswered" }, 0);
    return drawNotice({ data: "unanswered", notice: `Laggard has not answered for ${duration(Date.now() - answeredAt)}, so these states may be out of date.` });
  }
  if (turn < shown) return;
  if (offset && !map.nodes.length) return turnTo(0);
  [latest, shown, answeredAt] = [map, turn, Date.now()];
  byId("main").hidden = false;
  drawHeader(map, snapshot?.heatmap.matched_incidents ?? 0);
  drawNotice(map);
  drawPaging(map);
  update(drawIncidents, map.incidents, map.matched_incidents);
  update(drawHeatMap, map, host);
  update(drawGaps, map.no_samples, map.no_tasks);
  update(drawNode, host, charts, source.excuse);
}

/** @param {number} row @returns {Promise<void>} */
function turnTo(row) {
  offset = Math.max(row, 0);
  return refresh();
}

async function poll() {
  try {
    await refresh();
  } finally {
    if (!snapshot) setTimeout(poll, POLL_MILLIS);
  }
}

search.oninput = () => turnTo(0);
byId("previous").onclick = () => turnTo(offset - ROWS);
byId("next").onclick = () => turnTo(offset + ROWS);
onhashchange = () => refresh().then(() => byId("node-panel").scrollIntoView({ block: "nearest" }));
onresize = () => {
  drawn.clear();
  refresh();
};
drawLegend();
poll();
