// What `certify`, `learn` and `perturb` add: cells, a model, and a table of points.

/** @typedef {Record<string, (number | string)[]>} Region */
/** @typedef {{range: Region, count: number, verdict: string, cells: {range: Region, status: string, result?: (number | string)[]}[]}} Cells */
/** @typedef {{centre: number[], varying: number[], radius: number, polynomials: {coefficients: number[], factors: number[][]}[]}} Sphere */
/** @typedef {{input: number[], output: number[], margin: number | string}} Tested */
/** @typedef {{inputs: Axis[], outputs: string[], point_count: number, points: Tested[], sphere_count: number, spheres: Sphere[]}} Model */
/**
 * @typedef {object} Point
 * @property {number} line
 * @property {string} function
 * @property {string} text
 * @property {string} class
 * @property {{runs: number, correct: number, wrong: number, crashed: number, hung: number}} counts
 * @property {string[][]} reasons
 * @property {{message: string, replay: string} | null} failing
 */

/** Over the two inputs that are split most, or with one input, against the bounds on the result. @type {(found: Cells, curves: Curve[]) => Child} */
function cellsFigure({ range, cells, count, verdict }, curves) {
  const ends = (/** @type {Region} */ region, /** @type {string} */ name) => (region[name] ?? range[name]).map(number);
  const splits = (/** @type {string} */ name) => new Set(cells.map((cell) => String(cell.range[name]))).size;
  const names = Object.keys(range).filter((name) => ends(range, name)[0] < ends(range, name)[1]).sort((a, b) => splits(b) - splits(a));
  if (!cells.length || !names.length) return null;
  const [across, up] = names.map((name) => axisFor(name, ends(range, name)));
  const bounds = cells.flatMap((cell) => cell.result ?? []).map(number).filter(Number.isFinite);
  const chart = new Chart(across, up ?? (bounds.length ? axisFor("bounds on the result", bounds) : null), { margins: [0, up ? 0 : 0.06] });
  // The worst go on top, where a thin one still shows.
  for (const cell of ["holds", "undecided", "fails"].flatMap((status) => cells.filter((it) => it.status === status))) {
    const xs = ends(cell.range, across.name).map((it) => clamp(chart.x(it), 0, chart.width));
    const heights = up ? ends(cell.range, up.name) : cell.result?.map(number);
    const ys = heights?.map((it) => clamp(chart.y(it), 0, chart.height)) ?? [0, chart.height];
    const style = { holds: "holds", fails: "gap failed" }[cell.status] ?? "gap unknown";
    chart.box(xs, ys, { class: `cell ${style}` }, cell.status);
    const where = names.slice(0, 2).map((name) => `${name} in [${ends(cell.range, name).map((it) => figure(it, 6)).join(", ")}]`);
    chart.probes.push({ x: (xs[0] + xs[1]) / 2, y: (ys[0] + ys[1]) / 2, text: `${where.join(", ")}: ${cell.status}` });
  }
  const curve = !up && bounds.length > 0 && curves.find((it) => it.x.name === across.name && it.y.name === "result");
  for (const { x, y } of curve ? curve.pieces : []) if (y.length) chart.line(x, y, "curve thin", "sampled");
  const title = { certified: "The certificate", refuted: "Where the contract holds and fails" }[verdict] ?? "No certificate, but a part of one";
  return chart.figure(`${title}: ${counted(count, "cell")}`, [
    count > cells.length && `An even selection of ${cells.length} is drawn.`,
    names.length > 2 && `Projected from ${names.length} inputs.`,
  ]);
}

/** What a sphere's polynomial makes of the first output, or null outside it. @type {(sphere: Sphere, scales: Scale[], input: number[]) => number | null} */
function predict({ centre, varying, radius, polynomials: [polynomial] }, scales, input) {
  const offsets = scales.map((scale, k) => (scale.share(input[k]) - scale.share(centre[k])) / radius);
  if (!polynomial || !(Math.hypot(...offsets) <= 1.000001) || offsets.some((it, k) => it !== 0 && !varying.includes(k))) return null;
  const term = (/** @type {number} */ k) => polynomial.factors[k].reduce((product, factor) => product * offsets[factor], 1);
  const value = polynomial.coefficients.reduce((sum, coefficient, k) => sum + number(coefficient) * term(k), 0);
  return Number.isFinite(value) ? value : null;
}

/** @type {(chart: Chart, point: Tested, x: number, y: number, text: string) => void} */
function drawRun(chart, point, x, y, text) {
  const margin = number(point.margin);
  const isBad = margin < 0 || !point.output.length;
  const at = { cx: chart.x(x), cy: clamp(chart.y(y) || 0, 0, chart.height) };
  chart.add("circle", { class: isBad ? "run bad" : "run", r: isBad ? 4.5 : 2.2, ...at }, isBad ? "a run that fails" : "a run");
  chart.probes.push({ x: at.cx, y: at.cy, text: `${text}: margin ${Number.isFinite(margin) ? figure(margin, 4) : point.margin}` });
}

/** @param {Model} model */
function modelFigure(model) {
  const { inputs, points, spheres } = model;
  if (!inputs.length || !points.length) return null;
  const scales = inputs.map((axis) => scaleOf(axis, 1));
  const outputs = axisFor(model.outputs[0] ?? "output", points.map((point) => number(point.output[0])).filter(Number.isFinite));
  const chart = new Chart(inputs[0], inputs[1] ?? outputs, { shades: inputs.length === 2 && spheres.length ? outputs : undefined, margins: [0.02, 0.03] });
  if (inputs.length === 1) {
    for (const sphere of spheres) {
      const xs = Array.from({ length: 25 }, (_, k) => scales[0].value(clamp(scales[0].share(sphere.centre[0]) + sphere.radius * (k / 12 - 1), 0, 1)));
      const known = xs.filter((x) => predict(sphere, scales, [x]) !== null);
      if (known.length) chart.line(known, known.map((x) => predict(sphere, scales, [x]) ?? 0), "model", "a local polynomial");
    }
  } else {
    if (chart.shades) drawPredictions(chart, spheres, scales);
    for (const { centre, radius } of spheres) {
      const size = { rx: radius * chart.width * 0.96, ry: radius * chart.height * 0.94 };
      chart.add("ellipse", { class: "sphere", cx: chart.x(centre[0]), cy: chart.y(centre[1]), ...size }, "a local polynomial's reach");
    }
  }
  for (const point of points) {
    const text = inputs.slice(0, 3).map((axis, k) => `${axis.name} ≈ ${figure(point.input[k], 6)}`).join(", ");
    drawRun(chart, point, point.input[0], point.input[1] ?? number(point.output[0]), text);
  }
  return chart.figure(`The learned model: ${counted(model.sphere_count, "polynomial")}`, [
    (model.point_count > points.length || model.sphere_count > spheres.length) && "An even selection is drawn.",
    inputs.length > 2 && `Projected from ${inputs.length} inputs.`,
  ]);
}

/** Each tile takes its value from the nearest sphere that holds it. @type {(chart: Chart, spheres: Sphere[], scales: Scale[]) => void} */
function drawPredictions(chart, spheres, scales) {
  const side = 36;
  const centres = spheres.map((sphere) => ({ sphere, at: scales.map((scale, k) => scale.share(sphere.centre[k])) }));
  for (let tile = 0; tile < side * side; tile++) {
    const [xs, ys] = [tile % side, Math.floor(tile / side)].map((k, axis) => [0, 0.5, 1].map((part) => scales[axis].value((k + part) / side)));
    const [x, y] = [scales[0].share(xs[1]), scales[1].share(ys[1])];
    const near = centres.map(({ sphere, at }) => ({ sphere, distance: Math.hypot(at[0] - x, at[1] - y) })).filter((it) => it.distance <= it.sphere.radius);
    const sphere = near.sort((a, b) => a.distance - b.distance).find((it) => predict(it.sphere, scales, [xs[1], ys[1]]) !== null)?.sphere;
    if (!sphere) continue;
    const fill = shade(chart.shades?.share(predict(sphere, scales, [xs[1], ys[1]]) ?? 0) ?? 0);
    chart.box([chart.x(xs[0]), chart.x(xs[2])], [chart.y(ys[0]), chart.y(ys[2])], { class: "tile", fill });
  }
}

/** @param {Model} model */
function marginFigure({ points, point_count: count }) {
  const margins = points.map((point) => number(point.margin)).filter(Number.isFinite);
  if (margins.length < 2) return null;
  const chart = new Chart(axisFor("run", [1, count]), axisFor("margin", [0, ...margins]), { margins: [0.03, 0.06] });
  chart.line([-count, 2 * count], [0, 0], "pin error", "the contract's limit");
  points.forEach((point, k) => {
    const run = Math.floor(((k + 1) * count) / points.length);
    if (!Number.isNaN(number(point.margin))) drawRun(chart, point, run, number(point.margin), `run ${run}`);
  });
  return chart.figure("How near each run came to breaking the contract", []);
}

/** @param {Point[]} points */
function pointsTable(points) {
  const why = (/** @type {Point} */ { reasons, failing }) => [
    ...reasons.map(([kind, evidence]) => html("div", {}, html("strong", {}, kind), ": ", prose(evidence))),
    failing && html("details", {}, html("summary", {}, "A failing run"), html("p", {}, prose(failing.message)), command(failing.replay)),
  ];
  /** @type {(name: "runs" | "wrong" | "crashed" | "hung") => Column<Point>} */
  const count = (name) => ({
    title: name[0].toUpperCase() + name.slice(1), style: "number", descends: true,
    key: (point) => point.counts[name], cell: (point) => point.counts[name].toLocaleString("en"),
  });
  /** @type {Column<Point>[]} */
  const columns = [
    { title: "Line", style: "number", key: (point) => point.line, cell: (point) => String(point.line) },
    { title: "Expression", key: (point) => point.text, cell: (point) => html("code", { title: `in ${point.function}` }, point.text) },
    {
      title: "Correct", key: ({ counts }) => counts.correct / counts.runs,
      cell: (point) => badge(point.class, `${percent(point.counts.correct, point.counts.runs)} ${point.class}`),
    },
    count("runs"), count("wrong"), count("crashed"), count("hung"),
    { title: "Why", style: "wide", key: (point) => point.reasons[0]?.[0] ?? null, cell: why },
  ];
  return sortableTable(columns, points, (point) => ({ id: `point-${points.indexOf(point)}`, tabindex: -1 })).node;
}
