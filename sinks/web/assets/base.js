// The API's shapes, and what all parts of the page draw with. The scripts are
// joined into one module, in the order that page.go gives.

/**
 * @typedef {"lost"|"failing"|"slow"|"unknown"|"healthy"} State
 * @typedef {{from: string, step_seconds: number, columns: number}} Axis
 * @typedef {{host: string, state: State, slowdown: number, peers: number, group: string, fallback: boolean,
 *   suspect?: boolean, why?: string, relapses?: number, marks: string}} Row
 * @typedef {{host: string, rack: string, kind: State, outcome: ""|"resolved"|"withdrawn", detected_at: string,
 *   resolved_at: ?string, relapses?: number, cause: string, summary: string, advice: string, applications?: string}} Incident
 * @typedef {{count: number, first: string[]}} Hosts
 * @typedef {Axis & {no_samples?: Hosts, no_tasks?: Hosts, cluster: string, data: string, notice: string, judged_at: ?string, states: Record<State, number>,
 *   open_incidents: number, suspects?: number, full?: boolean, faulty: number[], matched_nodes: number, nodes: Row[],
 *   matched_incidents: number, incidents: Incident[]}} HeatMap
 * @typedef {(number|null)[]} Series
 * @typedef {{node: Series, low: Series, median: Series, high: Series}} Comparison
 * @typedef {Axis & {node: Row, charted_peers: number, count: Series, expected: Series, threshold: Series,
 *   score: Comparison, resources: Record<string, Comparison|undefined>}} Charts
 * @typedef {Record<string, string|number>} Attributes
 */

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * A child that is a string becomes text, never markup.
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {(Node|string)[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @type {(tag: string, attributes: Attributes, ...children: (Node|string)[]) => HTMLElement} */
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Attributes, ...children: (Node|string)[]) => SVGElement} */
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(text: string) => HTMLElement} */
const quiet = (text) => html("p", { class: "quiet" }, text);

/** Sets what stands between backticks as code. @type {(text: string) => (Node|string)[]} */
const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? html("code", {}, part) : part));

/** @type {(state: string, text?: string) => HTMLElement} */
const badge = (state, text = state) => html("span", { class: `state ${state}` }, text);

/** @type {State[]} */
const FAULTS = ["lost", "failing", "slow"];

/** Says why a node is unknown, or how often it has relapsed. @type {(row: Row) => string} */
const remark = (row) => (row.why ? `${row.host} ${row.why}.` : row.relapses ? `${row.host} has had ${counted(row.relapses, "relapse")}.` : "");

/** @param {Row} row */
function rowBadge(row) {
  const state = row.suspect && !FAULTS.includes(row.state) ? "suspect" : row.state;
  return fill(badge(state, state === "slow" && row.slowdown ? `slow ${row.slowdown.toFixed(1)}×` : state), { title: remark(row) }, []);
}

/** @type {(host: string) => string} */
const linkTo = (host) => "#" + encodeURIComponent(host);

/** @type {(n: number) => string} */
const figure = (n) => n.toLocaleString("en");

/** @type {(n: number, noun: string) => string} */
const counted = (n, noun) => `${figure(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(options: Intl.DateTimeFormatOptions) => (time: number) => string} */
const timeFormat = (options) => new Intl.DateTimeFormat("en-GB", options).format;
const minuteOf = timeFormat({ timeStyle: "short" });
const secondOf = timeFormat({ timeStyle: "medium" });
const dayOf = timeFormat({ day: "numeric", month: "short" });
const fullTime = timeFormat({ day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", timeZoneName: "short" });

const MINUTE = 60e3, HOUR = 60 * MINUTE, DAY = 24 * HOUR;

/** @param {number} millis */
function duration(millis) {
  if (millis < 2 * MINUTE) return `${Math.round(millis / 1000)} s`;
  if (millis < 2 * HOUR) return `${Math.round(millis / MINUTE)} min`;
  return millis < 2 * DAY ? `${Math.round(millis / HOUR)} h` : `${Math.round(millis / DAY)} days`;
}

/** @type {(axis: Axis, column: number) => number} */
const timeAt = (axis, column) => Date.parse(axis.from) + column * axis.step_seconds * 1000;

/** @type {(axis: Axis, column: number) => string} */
function momentAt(axis, column) {
  const time = timeAt(axis, column);
  return timeAt(axis, axis.columns) - timeAt(axis, 0) > DAY / 2 ? `${dayOf(time)} ${minuteOf(time)}` : secondOf(time);
}

/**
 * Returns round local times, each with its place from 0 to 1.
 * @param {Axis} axis @param {number} width in pixels
 */
function ticks(axis, width) {
  const from = timeAt(axis, 0), span = timeAt(axis, axis.columns) - from, least = (span * 76) / Math.max(width, 76);
  const round = [[1000, 5, 15, 30], [MINUTE, 1, 2, 5, 10, 15, 30], [HOUR, 1, 2, 3, 6, 12]].flatMap(([unit, ...counts]) => counts.map((n) => n * unit));
  const every = round.find((step) => step >= least) ?? Math.ceil(least / DAY) * DAY;
  const zone = new Date(from).getTimezoneOffset() * MINUTE, found = [];
  for (let time = Math.ceil((from - zone) / every) * every + zone; time < from + span; time += every) {
    // Noon names the right day even where the clocks change on the way.
    const label = (time - zone) % DAY === 0 ? dayOf(time + DAY / 2) : every < MINUTE ? secondOf(time) : minuteOf(time);
    found.push({ at: (time - from) / span, label });
  }
  return found;
}

/** Splits marks into runs of one mark. @param {string} marks */
const runs = (marks) => [...marks.matchAll(/(.)\1*/g)].map((run) => ({ mark: run[1], from: run.index, length: run[0].length }));
