// The view of one function. Its data comes from src/function.rs.

/** @typedef {{level: string, kind: string, message: string, place: string, facts: string[][], help: string | null, replay: string, isJump: boolean}} Finding */
/**
 * @typedef {object} Detail
 * @property {string[]} notes
 * @property {string[]} provisos
 * @property {Finding[]} findings
 * @property {Excerpt[]} excerpts
 * @property {string[][]} accounts Each method's name and its text.
 * @property {Curve[]} curves
 * @property {Curve[]} magnified
 * @property {InputMap | null} map
 * @property {Cells | null} cells
 * @property {Model | null} model
 * @property {Point[]} points
 */

/** @type {Record<string, string>} */
const MEANINGS = {
  tested: "Nothing was found by running it, which is no proof.",
  "partly-proved": "No run-time check and no clause of its contract can fail.",
  proved: "No finding of any kind is possible.",
};

/** What these find is marked in the source, which then comes before the plots. */
const SOURCE_VERBS = ["cover", "prove", "perturb"];
const MOST_OPEN_LINES = 8;

/** @type {(index: number, level: string) => HTMLElement} */
const findingNumber = (index, level) => html("span", { class: `number-tag ${level}` }, String(index + 1));

/** @type {(row: Row, verb: string, before: Row | undefined, after: Row | undefined) => HTMLElement} */
function functionView(row, verb, before, after) {
  /** @type {Detail} */
  const detail = data(`function-${row.index}`);
  const { findings, curves, map, cells, model, points, notes, accounts, excerpts, provisos } = detail;
  const isWide = curves.length === 1 && !cells?.cells.length && !model?.points.length && innerWidth > CHART.wide;
  const figures = [
    ...curves.map((curve, k) => curveFigure(curve, findings, curveTitle(curve, curves[k - 1]), isWide)),
    map && mapFigure(map, findings),
    cells && cellsFigure(cells, curves),
    model && modelFigure(model),
    model && marginFigure(model),
  ].filter(Boolean);
  const plots = figures.length > 0 && section("Plots", html("div", { class: isWide ? "wide" : "figures" }, figures));
  const hasOneMethod = verb !== "check" && accounts.length === 1;
  const methods = accounts.map(([method, text]) => account(method, text, row.name, hasOneMethod));
  const isSourceFirst = SOURCE_VERBS.includes(verb);
  return html("article", {},
    html("nav", {}, html("a", { href: "#", id: "up", title: "Key: Escape" }, "All functions"),
      before && html("a", { href: before.link, id: "previous", title: "Key: k" }, `← ${before.name}`),
      after && html("a", { href: after.link, id: "next", title: "Key: j" }, `${after.name} →`)),
    html("div", { class: "heading" }, html("h1", { tabindex: -1 }, row.name), badge(row.verdict),
      verb === "certify" && row.certificate && badge(row.certificate),
      html("span", { class: "muted" }, `${placeOf(row)} · ${counted(row.runs, "run")}`)),
    MEANINGS[row.verdict] && html("p", { class: "meaning" }, MEANINGS[row.verdict]),
    [...provisos.map((text) => text[0].toUpperCase() + text.slice(1)), ...notes].map((note) => html("p", { class: "note" }, prose(note))),
    hasOneMethod && methods,
    findings.length > 0 && section("Findings", findings.map((_, index) => findingCard(detail, index))),
    !isSourceFirst && plots,
    excerpts.length > 0 && sourceSection(detail),
    points.length > 0 && section("Perturbed expressions", pointsTable(points)),
    !hasOneMethod && methods.length > 0 && section("Methods", methods),
    isSourceFirst && plots);
}

/** @type {(curve: Curve, before: Curve | undefined) => string} */
function curveTitle({ x, y }, before) {
  const view = before?.x.name !== x.name ? "" : x.range[1] / 2 - x.range[0] / 2 > before.x.range[1] / 2 - before.x.range[0] / 2 ? ", the whole range" : ", near its seams";
  return `${y.name}${y.name === x.name ? " on return," : ""} along ${x.name}${view}`;
}

/** @type {(detail: Detail, index: number) => HTMLElement} */
function findingCard({ findings, magnified }, index) {
  const { level, kind, message, place, facts, help, replay, isJump } = findings[index];
  const curve = isJump && magnified.find((it) => it.witnesses.some(({ finding, output }) => finding === index && output === it.y.name));
  return html("div", { class: `finding ${level}`, id: `finding-${index}`, tabindex: -1 },
    html("div", { class: "words" },
      html("h3", {}, findingNumber(index, level), html("span", {}, prose(message))),
      html("p", { class: "muted" }, badge(level, `${level === "known" ? "in the baseline" : level}: ${kind}`), ` ${place}`),
      html("dl", {}, facts.flatMap(([name, text]) => [html("dt", {}, name), html("dd", {}, text)])),
      help && html("p", {}, "Help: ", prose(help)),
      command(replay)),
    curve && curveFigure(curve, findings, "Magnified"));
}

/** @type {(method: string, text: string, name: string, isMain: boolean) => HTMLElement} */
function account(method, text, name, isMain) {
  const [first, ...rest] = (text.startsWith(`${name}: `) ? text.slice(name.length + 2) : text).split("\n");
  const head = [html("code", {}, method), ` ${first}`];
  if (!rest.length) return html("p", { class: "account" }, head);
  return html("details", { class: "account", open: isMain && rest.length <= MOST_OPEN_LINES }, html("summary", {}, head), html("pre", {}, rest.join("\n")));
}
