// The function's own plots: along one input, and over two. Their data is described in report/src/plot.rs.

/** @typedef {{held: string | null, earlier_calls: number, witnesses: {finding: number, at: number[], output: string | null}[]}} Slice */
/** @typedef {{ending: string, x: number[], y: number[]}} Piece */
/** @typedef {Slice & {x: Axis, y: Axis, exhaustive: boolean, pieces: Piece[], seams: number[]}} Curve */
/** @typedef {Slice & {x: Axis, y: Axis, output: Axis, grid: number[][], paths: string[], values: number[]}} InputMap */

/** @type {Record<string, string>} */
const ENDINGS = {
  broken: "breaks the contract", nan: "NaN", infinite: "infinite", failed: "fails",
  excluded: "outside requires", unknown: "too slow to plot, or no such output",
};
/** With more pieces than this, dots on their ends would hide them. */
const MOST_DOTTED_PIECES = 16;

/** @type {(slice: Slice) => Child[]} */
const sliceRemarks = (slice) => [
  slice.held && `With ${slice.held}.`,
  slice.earlier_calls > 0 && `After ${counted(slice.earlier_calls, "call")}.`,
];

/** @type {(curve: Curve, findings: Finding[], title: string, isWide?: boolean) => HTMLElement} */
function curveFigure(curve, findings, title, isWide = false) {
  const chart = new Chart(curve.x, curve.y, { isWide });
  const whole = [0, chart.height];
  for (const { ending, x, y } of curve.pieces) {
    if (y.length) continue;
    chart.box(x.map((it) => chart.x(it)), whole, { class: `gap ${ending}` }, ENDINGS[ending]);
  }
  const isCrowded = curve.seams.length > 12;
  for (const seam of curve.seams) {
    chart.add("path", { class: "seam", d: `M${chart.x(seam)} ${chart.height}V${isCrowded ? chart.height - 8 : 0}` }, "seam: the path changes");
  }
  let flagged = -Infinity;
  for (const { finding, at } of [...curve.witnesses].sort((a, b) => a.at[0] - b.at[0])) {
    const [x, { level }] = [chart.x(at[0]), findings[finding]];
    flagged = Math.max(x, flagged + 17);
    if (flagged > chart.width + 6) continue;
    chart.over.append(svg("path", { class: `pin ${level}`, d: `M${flagged} -4L${x} 3V${chart.height}` }));
    chart.flag(flagged, -11, finding, level);
  }
  drawPieces(chart, curve);
  const [low, high] = curve.y.range;
  const isClipped = curve.pieces.some((piece) => piece.y.some((y) => y < low - (high - low) / 15 || y > high + (high - low) / 15));
  return chart.figure(title, [...sliceRemarks(curve), curve.exhaustive && "Each dot is one input value.", isClipped && "Some values are off the scale."]);
}

/** @type {(chart: Chart, curve: Curve) => void} */
function drawPieces(chart, { pieces, exhaustive, x: across, y: up }) {
  pieces.forEach(({ ending, x, y }, index) => {
    if (!y.length) {
      const text = `${across.name} from ${figure(x[0])} to ${figure(x[1])}: ${ENDINGS[ending]}`;
      chart.probes.push({ x: (chart.x(x[0]) + chart.x(x[1])) / 2, y: chart.height / 2, text });
      return;
    }
    const [style, key] = ending === "broken" ? [" broken", ENDINGS.broken] : ["", undefined];
    if (!exhaustive) chart.line(x, y, `curve${style}`, key);
    x.forEach((value, k) => {
      const isSide = (k === 0 && index > 0) || (k === x.length - 1 && index < pieces.length - 1);
      const isDotted = isSide && pieces.length <= MOST_DOTTED_PIECES;
      const at = { cx: chart.x(value), cy: chart.y(y[k]) };
      if (exhaustive || isDotted || chart.x(x[x.length - 1]) - chart.x(x[0]) < 1) {
        chart.add("circle", { class: `dot${style}`, r: isDotted && !exhaustive ? 3 : x.length > 60 || !exhaustive ? 1.4 : 2.2, ...at }, exhaustive ? key : undefined);
      }
      const sign = exhaustive || isSide ? "=" : "≈";
      chart.probes.push({ x: at.cx, y: at.cy, text: `${across.name} ${sign} ${figure(value)}, ${up.name} ${sign} ${figure(y[k])}` });
    });
  });
}

/** The overview's small picture of the first curve that has a shape. @param {Curve[]} curves */
function sparkline(curves) {
  const { x, y, pieces } = curves.find((curve) => curve.y.range[0] < curve.y.range[1]) ?? curves[0];
  const [across, up] = [scaleOf(x, 1), scaleOf(y, 1, 0.1)];
  const stroke = (/** @type {Piece} */ piece) =>
    piece.y.map((value, k) => `${k ? "L" : "M"}${(96 * across.share(piece.x[k])).toFixed(1)},${(24 - 24 * up.share(value)).toFixed(1)}`).join("");
  const d = pieces.filter((piece) => piece.y.length).map((piece) => `${stroke(piece)}h.1`).join("");
  const faults = pieces.filter(({ ending }) => ["broken", "nan", "infinite", "failed"].includes(ending)).map((piece) => {
    const [from, to] = [piece.x[0], piece.x[piece.x.length - 1]].map((value) => 94 * across.share(value));
    return svg("rect", { class: piece.ending, x: from, width: to - from + 2, height: 24 });
  });
  return svg("svg", { class: "spark", width: 96, height: 24, "aria-hidden": "true" }, faults, svg("path", { class: "curve", d }));
}

/** @type {(map: InputMap, findings: Finding[]) => HTMLElement} */
function mapFigure(map, findings) {
  const [columns, rows] = map.grid;
  const chart = new Chart(map.x, map.y, { shades: map.output, margins: map.grid.map((values) => 0.5 / values.length) });
  /** Halfway between the samples. @type {(centres: number[], first: number, last: number) => number[]} */
  const edges = (centres, first, last) => [first, ...centres.slice(1).map((centre, k) => (centre + centres[k]) / 2), last];
  const xs = edges(columns.map((it) => chart.x(it)), 0, chart.width);
  const ys = edges(rows.map((it) => chart.y(it)), chart.height, 0);
  const hasValue = (/** @type {string | undefined} */ letter) => letter !== undefined && letter >= "a";
  /** @type {string[]} */
  const seams = [];
  let next = 0;
  map.paths.forEach((letters, row) => [...letters].forEach((letter, column) => {
    const ending = Object.keys(ENDINGS).find((name) => name[0].toUpperCase() === letter) ?? "unknown";
    const value = hasValue(letter) ? map.values[next++] : null;
    const look = value === null ? { class: `gap ${ending}` } : { class: "tile", fill: shade(chart.shades?.share(value) ?? 0) };
    chart.box(xs.slice(column, column + 2), ys.slice(row, row + 2), look, value === null ? ENDINGS[ending] : undefined);
    const outcome = value === null ? ENDINGS[ending] : `${map.output.name} ≈ ${figure(value)}`;
    const text = `${map.x.name} ≈ ${figure(columns[column], 6)}, ${map.y.name} ≈ ${figure(rows[row], 6)}: ${outcome}`;
    chart.probes.push({ x: chart.x(columns[column]), y: chart.y(rows[row]), text });
    const differs = (/** @type {string | undefined} */ other) => hasValue(letter) && hasValue(other) && other !== letter;
    if (differs(letters[column + 1])) seams.push(`M${xs[column + 1]} ${ys[row]}V${ys[row + 1]}`);
    if (differs(map.paths[row + 1]?.[column])) seams.push(`M${xs[column]} ${ys[row + 1]}H${xs[column + 1]}`);
  }));
  const isCrowded = seams.length > 100 && seams.length > 0.5 * map.values.length;
  if (seams.length && !isCrowded) {
    chart.add("path", { class: "halo", d: seams.join("") });
    chart.add("path", { class: "border", d: seams.join("") }, "seam: the path changes");
  }
  for (const { finding, at } of [...map.witnesses].reverse()) chart.flag(chart.x(at[0]), chart.y(at[1]), finding, findings[finding].level);
  const title = `${map.output.name} over ${map.x.name} and ${map.y.name}`;
  return chart.figure(title, [...sliceRemarks(map), isCrowded && "The seams are too many to draw."]);
}
