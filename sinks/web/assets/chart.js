// One line chart.

/**
 * @typedef {object} Plot
 * @property {string} title
 * @property {Series} own
 * @property {Series} [peers]
 * @property {Series} [limit]
 * @property {[Series, Series]} [band]
 * @property {number} [top] the least that the scale reaches
 * @property {boolean} [wide]
 * @property {(value: number) => string} format
 */

const MARGIN = { left: 36, top: 7, bottom: 17 };

/** @type {(...series: (Series|undefined)[]) => number[]} */
const known = (...series) => series.flatMap((values) => values ?? []).filter((value) => value !== null);

/** Returns round values that span the plot. @param {Plot} plot */
function levels(plot) {
  // A threshold is vast while there are few tasks, and must not flatten the rest.
  const limits = known(plot.limit).sort((a, b) => a - b), values = known(plot.own, plot.peers, ...(plot.band ?? []));
  const high = Math.max(plot.top ?? 1, ...values, 1.2 * (limits[limits.length >> 1] ?? 0)), low = Math.min(0, ...values);
  const least = (high - low) / (plot.wide ? 4 : 2), power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((n) => n * power >= least * 0.999) ?? 10), first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step - 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

/** Returns the columns of each stretch without a gap. @param {Series} series */
const stretches = (series) => runs(series.map((value) => (value === null ? "-" : "+")).join(""))
  .filter(({ mark }) => mark === "+").map(({ from, length }) => Array.from({ length }, (_, i) => from + i));

/**
 * Draws into a figure that is already on the page, and so has its width.
 * @param {HTMLElement} frame @param {Charts} charts @param {Plot} plot
 */
function drawChart(frame, charts, plot) {
  const width = frame.clientWidth, height = plot.wide ? 140 : 100, inner = width - MARGIN.left, floor = height - MARGIN.bottom;
  const scale = levels(plot), low = scale[0], high = scale[scale.length - 1];
  /** @type {(column: number) => number} */
  const x = (column) => MARGIN.left + (inner * column) / charts.columns;
  /** @type {(value: number) => number} */
  const y = (value) => floor - ((floor - MARGIN.top) * (Math.min(value, high) - low)) / (high - low);
  /** @type {(series: Series, columns: number[]) => string} */
  const points = (series, columns) => columns.map((i) => `${x(i + 0.5).toFixed(1)},${y(series[i] ?? 0).toFixed(1)}`).join(" ");
  /** The h0 makes a dot of a point that stands alone. @type {(kind: string, series?: Series) => SVGElement} */
  const line = (kind, series = []) => svg("path", { class: kind, d: stretches(series).map((columns) => `M${points(series, columns)}h0`).join("") });

  const [under, over] = plot.band ?? [[], []], cursor = svg("path", { class: "cursor" });
  const picture = svg("svg", { height, role: "img", "aria-label": plot.title },
    ...runs(charts.node.marks.replace(/[123FL]/g, "!")).filter(({ mark }) => mark === "!").map(({ from, length }) =>
      svg("rect", { class: "faulty", x: x(from), y: MARGIN.top, width: x(from + length) - x(from), height: floor - MARGIN.top })),
    ...scale.flatMap((level) => [
      svg("path", { class: "grid", d: `M${MARGIN.left},${y(level)}H${width}` }),
      svg("text", { x: MARGIN.left - 5, y: y(level) + 4, "text-anchor": "end" }, plot.format(level))]),
    ...ticks(charts, inner).filter(({ at }) => (1 - at) * inner > 14).map(({ at, label }) =>
      svg("text", { x: x(at * charts.columns), y: height - 2, "text-anchor": "middle" }, label)),
    ...stretches(under).map((columns) => svg("polygon", { class: "band", points: `${points(under, columns)} ${points(over, columns.toReversed())}` })),
    line("peers", plot.peers), line("limit", plot.limit?.map((value) => (value !== null && value <= high ? value : null))), line("own", plot.own), cursor);

  const title = html("b", {}, plot.title), readout = html("span", { class: "quiet" });
  /** @param {number} [column] the latest, if none is pointed at */
  function read(column) {
    // Samples may trail the verdicts by a column, but an older figure must not pass for the latest.
    const at = column ?? Math.max(plot.own.findLastIndex((value) => value !== null), charts.columns - 2);
    const [own, other] = [plot.own, plot.limit ?? plot.peers].map((series) => series?.[at] ?? null).map((value) => (value === null ? "–" : plot.format(value)));
    readout.textContent = `${own} (${plot.limit ? "threshold" : "peers"} ${other})`;
    title.textContent = column === undefined ? plot.title : momentAt(charts, column);
    cursor.setAttribute("d", column === undefined ? "" : `M${x(column + 0.5)},${MARGIN.top}V${floor}`);
  }
  picture.onpointermove = (event) => {
    const column = Math.floor(((event.clientX - picture.getBoundingClientRect().left - MARGIN.left) / inner) * charts.columns);
    read(Math.max(0, Math.min(column, charts.columns - 1)));
  };
  picture.onpointerleave = () => read();
  read();
  frame.append(html("figcaption", {}, title, readout), picture);
}
