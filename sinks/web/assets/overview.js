// The headline, the heat map, and what a file was made from.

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
  i: { name: "idle", label: "no work" },
  I: { name: "held", label: "no work, still at fault" },
};
/** Up to this many nodes, the rows are taller and tell the whole story. */
const FEW = 10;

/** @type {(counts?: Partial<Record<State, number>>) => number} */
const total = (counts = {}) => Object.values(counts).reduce((a, b) => a + b, 0);

/** @type {(map: HeatMap, state: State) => number} */
const inService = (map, state) => map.states[state] - (map.away?.[state] ?? 0);

/** Whether its states are those of the present. @type {(map: HeatMap) => boolean} */
const isCurrent = (map) => ["live", "behind"].includes(map.data);

/** Never calls a cluster healthy for want of evidence. @param {HeatMap} map */
function headline(map) {
  const all = total(map.states) - total(map.away), kinds = FAULTS.filter((state) => inService(map, state));
  const faulty = kinds.reduce((sum, state) => sum + inService(map, state), 0);
  /** @type {(n: number) => string} */
  const are = (n) => (isCurrent(map) ? ["is", "are"] : ["was", "were"])[n === 1 ? 0 : 1];
  /** @type {(n: number, what: string) => string} */
  const some = (n, what) => `${figure(n)} of ${counted(all, "node")} ${are(n)} ${what}`;
  if (faulty) return some(faulty, new Intl.ListFormat("en-GB", { type: "disjunction" }).format(kinds));
  if (map.open_incidents) return `${counted(map.open_incidents, "incident")} ${are(map.open_incidents)} open`;
  if (map.suspects) return some(map.suspects, "suspect");
  if (inService(map, "healthy")) return some(inService(map, "healthy"), map.data === "recorded" ? "last found healthy" : "healthy");
  return total(map.states) ? `Too little evidence on ${counted(all, "node")}` : "No verdict yet";
}

/** @param {HeatMap} map @param {?Snapshot} file */
function drawHeader(map, file) {
  let words = headline(map);
  if (file) {
    const incidents = file.heatmap.matched_incidents, found = incidents ? counted(incidents, "incident") : "No incident";
    words = `${found}${file.about.skipped ? " in what was read" : ""}. ${words.includes("last found") ? words : `At the end, ${words[0].toLowerCase()}${words.slice(1)}`}`;
  }
  byId("headline").textContent = words;
  document.title = `${words} · ${map.cluster} · Laggard`;
  const judged = Date.parse(map.judged_at ?? ""), lead = map.data === "live" ? "● Live, judged at" : "Last judged at";
  if (judged) byId("clock").textContent = file ? `Recorded ${fullTime.formatRange(Date.parse(map.from), judged)}` : `${lead} ${fullTime.format(judged)}`;
  const states = /** @type {State[]} */ ([...FAULTS, "unknown", "healthy"]).filter((state) => inService(map, state));
  byId("states").replaceChildren(...states.map((state) => badge(state, `${figure(inService(map, state))} ${state}`)),
    map.suspects ? badge("suspect", `${figure(map.suspects)} suspect among them`) : "",
    map.away ? badge("withdrawn", `${figure(total(map.away))} out of service`) : "");
}

/** Its worst slowdown is the one in its incident's sentence. @param {Row} row @param {boolean} current */
function rowBadge(row, current) {
  if (row.away) return badge("withdrawn", "out of service");
  if (row.state !== "slow" || !row.slowdown) return badge(row.suspect && !FAULTS.includes(row.state) ? "suspect" : row.state);
  const [now, worst] = [row.slowdown, row.worst_slowdown ?? row.slowdown].map((times) => `${times.toFixed(1)}×`);
  return fill(badge("slow"), {}, [" ", html("small", {}, `${current ? "now" : "last"} ${now}`), " ", worst === now ? "" : html("small", {}, `worst ${worst}`)]);
}

/** A verdict on a node that has no work only repeats the last. @type {(row: Row) => string} */
const marksOf = (row) => row.marks.replace(/[^-L]/g, (mark, i) => (row.work[i] === "+" ? mark : "123F".includes(mark) ? "I" : "i"));

/** @param {View} view @param {Row} row */
function strip(view, row) {
  const columns = view.starts.length;
  const cells = runs(onShow(view, marksOf(row))).filter(({ mark }) => MARKS[mark]).map(({ mark, from, length }) => {
    const title = `${"23".includes(mark) ? "slow, " : ""}${MARKS[mark].label}: ${periodOf(view.starts[from], view.starts[from + length - 1] + view.step)}`;
    return placed(html("i", { class: `mark-${MARKS[mark].name}`, title }), from / columns, (from + length) / columns);
  });
  return html("span", { class: "strip" }, ...cells);
}

/** Shows how many nodes were faulty at once, since the rows show only some of them. @param {View} view @param {number[]} faulty */
function totalRow(view, faulty) {
  const peak = Math.max(0, ...faulty);
  const bars = faulty.flatMap((n, i) => {
    if (!n) return [];
    const bar = placed(html("i", { title: `${figure(n)} faulty at ${momentOf(view.starts[i])}` }), i / faulty.length, (i + 1) / faulty.length);
    bar.style.height = `max(2px, ${(100 * n) / peak}%)`;
    return [bar];
  });
  return html("div", { class: "row" }, quiet("Faulty in all"), quiet(`at most ${figure(peak)}`), html("span", { class: "strip total" }, ...bars));
}

/** @param {HeatMap} map @param {View} view @param {string} chosen */
function drawHeatMap(map, view, chosen) {
  const panel = byId("heatmap"), few = total(map.states) <= FEW;
  panel.classList.toggle("few", few);
  if (!map.nodes.length) return panel.replaceChildren(html("p", { class: "row quiet" }, total(map.states) ? "No host matches." : "No node yet."));
  const short = shortener(map.nodes.map(({ host }) => host));
  panel.replaceChildren(few ? "" : totalRow(view, onShow(view, map.faulty)), ...map.nodes.map((row) =>
    html("a", { class: "row", href: linkTo(row.host), title: row.host, "aria-current": String(row.host === chosen) },
      html("span", { class: "host" }, short(row.host)), rowBadge(row, isCurrent(map)), strip(view, row))));
  appendAxis(panel, view);
  const keys = [...Object.values(MARKS), { name: "fold", label: "idle time left out" }].filter(({ name }) => panel.querySelector(`.mark-${name}`));
  byId("legend").replaceChildren(...keys.map(({ name, label }) => html("span", {}, html("span", { class: "strip" }, html("i", { class: `mark-${name}` })), label)));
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

/** @param {About} about */
function drawAbout({ inputs, samples, method, zone, span, skipped }) {
  /** @type {(term: string, lines: string[]) => HTMLElement[]} */
  const entry = (term, lines) => [html("dt", {}, term), html("dd", {}, lines.join("\n"))];
  if (!inputs) return;
  byId("about").hidden = false;
  byId("about").append(html("dl", {},
    ...entry("Skipped", skipped?.map(({ path, why }) => `${path}: ${why}`) ?? ["nothing"]),
    ...entry("Tasks", inputs), ...entry("Samples", samples ?? ["none"]), ...entry("Method", [method ?? ""]),
    ...(span ? entry("Time asked for", [span]) : []),
    ...entry("Zone", [`Stamps without one were read as ${zone}. Times here are shown in ${new Intl.DateTimeFormat().resolvedOptions().timeZone}.`])));
}

/** @param {About} about */
function skippedInWords({ skipped }) {
  if (!skipped) return "";
  const rest = skipped.length > 1 ? ` The foot of this report lists ${figure(skipped.length - 1)} more.` : "";
  return `Some input was skipped, so a fault may be missing. ${skipped[0].path}: ${skipped[0].why}.${rest}`;
}
