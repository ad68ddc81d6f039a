// The headline, the heat map and the incidents.

/** @type {Record<string, {name: string, label: string}>} */
const MARKS = {
  h: { name: "healthy", label: "healthy" },
  s: { name: "suspect", label: "suspect" },
  1: { name: "slow1", label: "slow" },
  2: { name: "slow2", label: "2× or more" },
  3: { name: "slow3", label: "3× or more" },
  F: { name: "failing", label: "failing" },
  L: { name: "lost", label: "lost" },
  "?": { name: "unknown", label: "unknown" },
  "-": { name: "blank", label: "no verdict" },
};
/** @type {Record<string, string|undefined>} */
const CAUSES = { cpu: "CPU", io: "I/O" };
/** Up to this many nodes, the rows are taller and tell the whole story. */
const FEW = 10;

/** @type {(map: HeatMap) => number} */
const nodeCount = (map) => Object.values(map.states).reduce((a, b) => a + b, 0);

/** Never calls a cluster healthy for want of evidence. @param {HeatMap} map */
function headline(map) {
  const all = nodeCount(map), kinds = FAULTS.filter((state) => map.states[state]);
  const faulty = kinds.reduce((sum, state) => sum + map.states[state], 0);
  const [is, are] = map.data === "live" || map.data === "behind" ? ["is", "are"] : ["was", "were"];
  if (!all) return "No verdict yet";
  if (faulty) return `${figure(faulty)} of ${counted(all, "node")} ${faulty === 1 ? is : are} ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(kinds)}`;
  if (map.open_incidents) return `${counted(map.open_incidents, "incident")} ${map.open_incidents === 1 ? is : are} open`;
  if (map.suspects) return `${figure(map.suspects)} of ${counted(all, "node")} ${map.suspects === 1 ? is : are} suspect`;
  if (!map.states.healthy) return `Too little evidence on ${counted(all, "node")}`;
  return `${figure(map.states.healthy)} of ${counted(all, "node")} ${map.states.healthy === 1 ? is : are} healthy`;
}

/** @param {HeatMap} map @param {number} incidents how many there are, whatever the search */
function drawHeader(map, incidents) {
  let words = headline(map);
  if (map.data === "recorded") words = `${incidents ? counted(incidents, "incident") : "No incident"}. At the end, ${words[0].toLowerCase()}${words.slice(1)}`;
  byId("headline").textContent = words;
  document.title = `${words} · ${map.cluster} · Laggard`;
  const lead = { live: "● Live, judged at", recorded: `Recorded: ${duration(timeAt(map, map.columns) - timeAt(map, 0))} up to` }[map.data] ?? "Last judged at";
  byId("clock").textContent = map.judged_at ? `${lead} ${fullTime(Date.parse(map.judged_at))}` : "";
  const states = /** @type {State[]} */ ([...FAULTS, "unknown", "healthy"]).filter((state) => map.states[state]);
  byId("states").replaceChildren(...states.map((state) => badge(state, `${figure(map.states[state])} ${state}`)),
    map.suspects ? badge("suspect", `${figure(map.suspects)} suspect among them`) : "");
}

/** @param {HeatMap} map @param {Row} row @param {string} chosen */
function heatRow(map, row, chosen) {
  const cells = runs(row.marks).map(({ mark, from, length }) => {
    const label = "23".includes(mark) ? `slow, ${MARKS[mark].label}` : MARKS[mark].label;
    const cell = html("i", { class: `mark-${MARKS[mark].name}`, title: `${label}: ${momentAt(map, from)} to ${momentAt(map, from + length)}` });
    cell.style.flexGrow = String(length);
    return cell;
  });
  return html("a", { class: "row", href: linkTo(row.host), ...(row.host === chosen && { "aria-current": "true" }) },
    html("span", { class: "host", title: row.host }, row.host), rowBadge(row), html("span", { class: "strip" }, ...cells));
}

/** Shows how many nodes were faulty at once, since the rows show only some of them. @param {HeatMap} map */
function totalRow(map) {
  const peak = Math.max(...map.faulty);
  const bars = map.faulty.map((n, column) => {
    const bar = html("i", { title: `${figure(n)} faulty at ${momentAt(map, column)}` });
    bar.style.height = n ? `max(2px, ${(100 * n) / peak}%)` : "0";
    return bar;
  });
  return html("div", { class: "row" }, quiet("Faulty in all"), quiet(`at most ${figure(peak)}`), html("span", { class: "strip total" }, ...bars));
}

/** @param {HeatMap} map @param {string} chosen */
function drawHeatMap(map, chosen) {
  const panel = byId("heatmap"), few = nodeCount(map) <= FEW, axis = html("div", { class: "axis" });
  const focused = panel.querySelector(":focus")?.getAttribute("href");
  panel.classList.toggle("few", few);
  if (!map.nodes.length) return panel.replaceChildren(html("p", { class: "row quiet" }, nodeCount(map) ? "No host matches." : "No node yet."));
  const rows = map.nodes.map((row) => heatRow(map, row, chosen));
  panel.replaceChildren(...(few ? [] : [totalRow(map)]), ...rows, html("div", { class: "row" }, axis));
  rows.find((row) => row.getAttribute("href") === focused)?.focus({ preventScroll: true });
  const width = axis.clientWidth;
  for (const { at, label } of ticks(map, width).filter(({ at }) => (1 - at) * width > 40)) {
    axis.appendChild(html("span", {}, label)).style.left = `${100 * at}%`;
  }
}

/** @param {Hosts} [noSamples] @param {Hosts} [noTasks] */
function drawGaps(noSamples, noTasks) {
  /** @type {(lead: string, hosts?: Hosts) => HTMLElement|string} */
  const line = (lead, hosts) => {
    if (!hosts) return "";
    const rest = hosts.count - hosts.first.length;
    return quiet(`${lead}: ${hosts.first.join(", ")}${rest ? ` and ${figure(rest)} more` : ""}.`);
  };
  byId("gaps").replaceChildren(line("Tasks but no samples", noSamples), line("Samples but no tasks", noTasks),
    noSamples && noTasks ? quiet("If two of these are one machine, set inventory.alias_file or inventory.rewrite.") : "");
}

function drawLegend() {
  byId("legend").append(...[..."hs123FL?"].map((mark) =>
    html("span", {}, html("span", { class: "strip" }, html("i", { class: `mark-${MARKS[mark].name}` })), MARKS[mark].label)));
}

/** @param {Incident} incident */
function incidentCard(incident) {
  const began = Date.parse(incident.detected_at), moment = `${dayOf(began)} ${secondOf(began)}`;
  const facts = [
    incident.resolved_at ? `${incident.kind} for ${duration(Date.parse(incident.resolved_at) - began)} from ${moment}` : `since ${moment}`,
    ...(incident.relapses ? [counted(incident.relapses, "relapse")] : []),
    `cause ${CAUSES[incident.cause] ?? incident.cause}`,
    ...(incident.rack && incident.rack !== "/default-rack" ? [incident.rack] : []),
  ];
  const state = { "": badge(incident.kind), resolved: badge("resolved", "recovered"), withdrawn: badge("withdrawn", "withdrawn, not recovered") }[incident.outcome];
  return html("article", {},
    html("div", { class: "bar" }, html("a", { href: linkTo(incident.host) }, incident.host), state),
    quiet(facts.join(" · ")),
    html("p", {}, incident.summary),
    incident.applications ? quiet(`Last ran: ${incident.applications}`) : "",
    incident.advice && !incident.outcome ? html("p", { class: "advice" }, ...withCode(incident.advice)) : "");
}

/** @param {Incident[]} incidents @param {number} matched */
function drawIncidents(incidents, matched) {
  const rest = matched - incidents.length;
  byId("incidents").replaceChildren(...incidents.map(incidentCard),
    matched ? "" : quiet("None."), rest ? quiet(`${figure(rest)} more: find a host to see its own.`) : "");
}
