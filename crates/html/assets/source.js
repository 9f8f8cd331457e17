// Lines of source, with findings, coverage, checks, ranges and the heat of perturbation.

/** @typedef {{kind: string, line: number, span?: [number, number | null], index?: number, status?: string, label?: string, detail?: string}} Mark */
/** @typedef {{file: number, first: number, last: number, marks: Mark[]}} Excerpt */
/** @typedef {{path: string, problem: string | null, lines: Record<number, string>}} SourceFile */

const KEYWORDS = "as break case const continue default do else enum extern fn for goto if impl in inline let loop match mut pub " +
  "return static struct switch typedef union unsafe while";
const TOKENS = new RegExp(
  String.raw`(?<comment>//.*|/\*[^]*?(?:\*/|$))|(?<literal>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|\b\d[\w.]*)|(?<keyword>\b(?:${KEYWORDS.replaceAll(" ", "|")})\b)`, "g");

/** For each line, the class of each character. @param {string[]} lines */
function syntaxClasses(lines) {
  const text = lines.join("\n");
  /** @type {string[]} */
  const classes = Array(text.length).fill("");
  for (const { 0: token, index, groups = {} } of text.matchAll(TOKENS)) {
    const name = /^\/[*/]@/.test(token) ? "contract" : Object.keys(groups).find((group) => groups[group]);
    classes.fill(name ?? "", index, index + token.length);
  }
  let start = 0;
  return lines.map((line) => classes.slice(start, (start += line.length + 1) - 1));
}

/** The innermost mark wins. @type {(text: string, syntax: string[], marks: Mark[], detail: Detail) => Child[]} */
function paintedLine(text, syntax, marks, detail) {
  /** @type {(Mark | null)[]} */
  const owners = Array(text.length).fill(null);
  const spans = marks.flatMap((mark) => {
    if (!mark.span) return [];
    const [start, end] = mark.span;
    return [{ mark, start, end: end ?? start + (/^(?:[\w\\]+|[<>=!]+)/.exec(text.slice(start))?.[0].length ?? 1) }];
  });
  for (const { mark, start, end } of spans.sort((a, b) => b.end - b.start - (a.end - a.start))) owners.fill(mark, start, end);
  /** @type {Child[]} */
  const parts = [];
  for (let start = 0, end = 1; start < text.length; end++) {
    if (end < text.length && owners[end] === owners[start] && syntax[end] === syntax[start]) continue;
    const [mark, index] = [owners[start], owners[start]?.index ?? 0];
    const point = mark?.kind === "point" ? detail.points[index] : null;
    const style = point ? `heat ${point.class}` : mark?.kind === "finding" ? `spot ${detail.findings[index].level}` : mark ? "heat untried" : "";
    const title = point && [`${point.text}: ${point.class}`, ...point.reasons.map((reason) => reason.join(": "))].join("\n");
    parts.push(html("span", { class: `${syntax[start]} ${style}`, title }, text.slice(start, end)));
    start = end;
  }
  return parts;
}

/** What stands to the right of a line. Alike marks share a badge. @type {(marks: Mark[], detail: Detail) => Child[]} */
function lineBadges(marks, detail) {
  /** @type {Map<string, Mark[]>} */
  const groups = new Map();
  for (const mark of marks.filter(({ kind }) => kind === "branch" || kind === "check")) {
    const key = mark.status === "covered" ? "covered" : `${mark.label} ${mark.status}`;
    groups.set(key, [...(groups.get(key) ?? []), mark]);
  }
  const badges = [...groups].map(([key, all]) => {
    const title = all.map((mark) => `${mark.label}, ${mark.detail}`).join("\n");
    const branches = marks.filter((mark) => mark.kind === "branch").length;
    return badge(all[0].status ?? "", key === "covered" ? `${all.length}/${branches} covered` : all.length > 1 ? `${key} ×${all.length}` : key, { title });
  });
  const points = marks.filter((mark) => mark.kind === "point").sort((a, b) => (a.span?.[0] ?? 0) - (b.span?.[0] ?? 0)).map(({ index = 0 }) => {
    const { text, counts, class: name } = detail.points[index];
    const label = `${text.length > 14 ? `${text.slice(0, 13)}…` : text}: ${percent(counts.correct, counts.runs)}`;
    return html("button", { type: "button", class: "bare", title: `${text}: ${name}`, click: () => reveal(`point-${index}`) }, badge(name, label));
  });
  return [...badges, ...points];
}

/** @type {(excerpt: Excerpt, detail: Detail) => HTMLElement} */
function excerptView({ file, first, last, marks }, detail) {
  /** @type {SourceFile} */
  const { path, problem, lines } = data(`file-${file}`);
  if (problem) return html("p", { class: "note" }, html("code", {}, path), ` is not shown: ${problem}.`);
  const texts = Array.from({ length: Math.max(0, last - first + 1) }, (_, k) => lines[first + k] ?? "");
  const syntax = syntaxClasses(texts);
  const rows = texts.flatMap((text, k) => {
    const here = marks.filter((mark) => mark.line === first + k);
    /** @type {(style: string, ...children: Child[]) => HTMLElement} */
    const aside = (style, ...children) =>
      html("tr", { class: style }, html("td"), html("td", { colspan: 2 }, html("div", {}, html("span", { class: "indent" }, /^\s*/.exec(text)?.[0]), html("span", {}, children))));
    const ranges = (/** @type {string | undefined} */ status) =>
      here.filter((mark) => mark.kind === "ranges" && mark.status === status).map((mark) => aside("ranges", `{ ${mark.label} }`));
    const findings = here.filter((mark) => mark.kind === "finding").map(({ index = 0 }) => {
      const { level, message } = detail.findings[index];
      const link = html("button", { type: "button", class: "bare", click: () => reveal(`finding-${index}`) }, findingNumber(index, level), ` ${level}: `, prose(message));
      return aside(`found ${level}`, link);
    });
    const statuses = here.filter((mark) => mark.kind === "branch").map((mark) => mark.status);
    const coverage = statuses.includes("open") ? "open" : statuses.length ? "covered" : null;
    const row = html("tr", {}, html("th", { scope: "row", class: coverage }, String(first + k)),
      html("td", { class: "text" }, paintedLine(text, syntax[k], here, detail)), html("td", { class: "badges" }, lineBadges(here, detail)));
    return [...ranges(undefined), row, ...findings, ...ranges("after")];
  });
  return html("div", { class: "excerpt" }, html("div", { class: "path" }, path), html("div", { class: "scroll" }, html("table", {}, html("tbody", {}, rows))));
}

/** @param {Detail} detail */
function sourceSection(detail) {
  const hasRanges = detail.excerpts.some((excerpt) => excerpt.marks.some((mark) => mark.kind === "ranges"));
  const toggle = html("input", { type: "checkbox", checked: true, change: () => view.classList.toggle("no-ranges") });
  const heat = [["fragile", "0%"], ["sensitive", "under 75%"], ["robust", "75% or more"], ["antifragile", "100%"], ["untried", ""]];
  const view = section("Source",
    hasRanges && html("label", { class: "legend" }, toggle, "Show the proved ranges of the variables"),
    detail.points.length > 0 && html("div", { class: "legend" }, "Correct runs when perturbed:",
      heat.map(([name, share]) => html("span", {}, html("code", { class: `heat ${name}` }, name), share))),
    detail.excerpts.map((excerpt) => excerptView(excerpt, detail)));
  return view;
}
