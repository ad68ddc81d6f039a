// What the reader has chosen, and when the page is drawn.

const POLL_MILLIS = 2000, MOST_INCIDENTS = 2000;
/** Stands in a link for no incident, but the node's latest attempts. */
const LATEST = "latest";

/** @type {?Snapshot} */
const snapshot = JSON.parse(byId("snapshot").textContent ?? "null");
const source = snapshot ? fileSource(snapshot) : server;
const search = /** @type {HTMLInputElement} */ (byId("match"));
let offset = 0, listed = 100, asked = 0, shown = 0, answeredAt = Date.now();
/** @type {?Zoom} */
let zoom = null;
/** @type {?{map: HeatMap, host: string, incident?: Incident}} */
let latest = null;
/** @type {Map<Function, string>} */
const drawn = new Map();

/**
 * Draws a part only if it has changed, so that text can be selected and copied.
 * @template {unknown[]} A
 * @param {(...data: A) => void} draw @param {A} data
 */
function update(draw, ...data) {
  const text = JSON.stringify(data), focused = document.activeElement, link = focused?.getAttribute("href");
  if (drawn.get(draw) === text) return;
  drawn.set(draw, text);
  draw(...data);
  if (link && !focused?.isConnected) [...document.links].find((a) => a.getAttribute("href") === link)?.focus({ preventScroll: true });
}

/** @param {string} data @param {string} words */
function drawNotice(data, words) {
  document.body.classList.toggle("stale", ["loading", "cut_off", "stalled", "idle", "unanswered"].includes(data));
  byId("notice").hidden = !words;
  byId("notice").replaceChildren(...(snapshot ? [words] : withCode(words)));
}

/** @param {HeatMap} map */
function drawControls(map) {
  const paged = map.matched_nodes > ROWS, rest = map.matched_incidents - map.incidents.length;
  byId("range").textContent = paged ? `${figure(offset + 1)}–${figure(offset + map.nodes.length)} of ${figure(map.matched_nodes)}` : "";
  byId("previous").hidden = byId("next").hidden = !paged;
  byId("previous").toggleAttribute("disabled", offset === 0);
  byId("next").toggleAttribute("disabled", offset + ROWS >= map.matched_nodes);
  byId("incident-count").textContent = `${figure(map.matched_incidents)}${search.value ? " match" : ` in all, ${figure(map.open_incidents)} open`}`;
  byId("unlisted").textContent = rest ? `${figure(rest)} more: find a host to see its own.` : "";
  byId("more").hidden = !rest || listed === MOST_INCIDENTS;
  document.body.classList.toggle("zoomed", zoom !== null);
}

/** Returns the host and the incident that the address names. */
const linked = () => location.hash.slice(1).split("/").map((part) => {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // typed by hand, with a stray %
  }
});

/** Chooses the host of a link; or else the one that a search spells; or else the worst. @param {HeatMap} map */
async function choose(map) {
  const [host, incident = ""] = linked(), name = host || search.value.trim(), first = map.nodes[0]?.host ?? map.incidents[0]?.host;
  const named = name ? await source.detail(name, incident) : null;
  return host || !first || (named && "node" in named) ? named : source.detail(first, "");
}

/** Returns the incident that it leads with. @param {HeatMap} map @param {View} view @param {Detail} detail */
function drawNode(map, view, detail) {
  const { node, incidents } = detail, wanted = linked()[1], now = Date.parse(map.judged_at ?? "") || 0;
  const incident = wanted === LATEST ? incidents.find(({ outcome }) => !outcome) : incidents.find(({ id }) => id === wanted) ?? incidents.at(0);
  const episode = wanted === LATEST || !incident ? LATEST : incident.id, timeline = (episode === LATEST ? detail.latest : detail.timelines[episode]) ?? null;
  update(drawNodeRow, node, view, isCurrent(map));
  update(drawEpisodes, incidents.map(episodeOf), detail.lost, episode);
  update(drawSentence, node, incident, incident?.idle_seconds ? now : 0, evidenceAge(node, map));
  update(drawTimeline, timeline, incident?.cost?.jobs ?? []);
  byId("untimed").hidden = timeline !== null;
  update(drawBill, incident?.outcome ? "" : incident?.advice, incident?.cost, incident?.applications);
  update(drawCharts, detail, view);
  return incident;
}

/** @param {HeatMap} map @param {?(Detail|{error: string})} answer */
function draw(map, answer) {
  const view = viewOf(map, zoom), detail = answer && "node" in answer ? answer : null, error = answer && "error" in answer ? answer.error : "";
  // Until something is known, an empty list would pass for an all-clear.
  byId("main").hidden = !total(map.states) && !map.matched_incidents && !map.open_incidents && !snapshot;
  byId("node").hidden = !detail;
  byId("no-node").hidden = !error;
  byId("no-node").textContent = error.replace(/^./, (first) => first.toUpperCase()) + ".";
  latest = { map, host: detail?.node.host ?? "", incident: detail ? drawNode(map, viewOf(detail, zoom), detail) : undefined };
  drawHeader(map, snapshot);
  const full = map.full ? "There are more hosts than the page can hold, so some are missing." : "";
  update(drawNotice, map.data, [map.notice, full, skippedInWords(snapshot?.about ?? {})].filter(Boolean).join(" "));
  drawControls(map);
  const now = map.incidents.some(({ outcome, idle_seconds }) => !outcome && idle_seconds) ? Date.parse(map.judged_at ?? "") : 0;
  update(drawIncidents, map.incidents, map.matched_incidents, now, latest.incident?.id);
  update(drawHeatMap, map, view, latest.host);
  update(drawGaps, map.no_samples, map.no_tasks);
}

async function refresh() {
  const turn = ++asked;
  let map, answer;
  try {
    map = await source.heatMap(search.value, offset, listed);
    answer = await choose(map);
  } catch {
    if (turn < shown) return;
    if (!latest) return update(drawNotice, "unanswered", snapshot ? "This browser cannot read the report." : "Laggard does not answer.");
    drawHeader({ ...latest.map, data: "unanswered" }, snapshot);
    return update(drawNotice, "unanswered", `Laggard has not answered for ${duration(Date.now() - answeredAt)}, so these states may be out of date.`);
  }
  if (turn < shown) return;
  if (offset && !map.nodes.length) return turnTo(0);
  [shown, answeredAt] = [turn, Date.now()];
  draw(map, answer);
}

/** @param {number} row @returns {Promise<void>} */
function turnTo(row) {
  offset = Math.max(row, 0);
  return refresh();
}

/** Zooms around the chosen moment, or else the incident on show, or else the end. @param {number} times @param {number} move */
function zoomBy(times, move) {
  if (!latest?.map.columns) return;
  const view = viewOf(latest.map, zoom);
  zoom = zoomed(latest.map, view, moment ?? (latest.incident ? Date.parse(latest.incident.detected_at) : endOf(view)), times, move);
  refresh();
}

async function poll() {
  try {
    await refresh();
  } finally {
    if (!snapshot) setTimeout(poll, POLL_MILLIS);
  }
}

/** @type {[string, string, number, number][]} */
const ZOOMS = [["Zoom in", "Zoom in", 1 / 3, 0], ["Out", "Zoom out", 3, 0], ["←", "Earlier", 1, -0.5], ["→", "Later", 1, 0.5], ["All", "Show all the time", Infinity, 0]];
for (const bar of document.querySelectorAll(".zoom")) {
  for (const [sign, title, times, move] of ZOOMS) bar.appendChild(html("button", { title, "aria-label": title }, sign)).onclick = () => zoomBy(times, move);
}
search.oninput = () => {
  history.replaceState(null, "", "#");
  turnTo(0);
};
byId("previous").onclick = () => turnTo(offset - ROWS);
byId("next").onclick = () => turnTo(offset + ROWS);
byId("more").onclick = () => {
  listed = Math.min(4 * listed, MOST_INCIDENTS);
  refresh();
};
byId("episode").onchange = ({ target }) => (location.hash = linkTo(latest?.host ?? "", /** @type {HTMLSelectElement} */ (target).value));
onhashchange = () => {
  if (linked()[1]) zoom = moment = null;
  readAttempt(null);
  refresh().then(() => scrollTo(0, 0));
};
onresize = () => {
  drawn.clear();
  refresh();
};
if (snapshot) drawAbout(snapshot.about);
poll();
