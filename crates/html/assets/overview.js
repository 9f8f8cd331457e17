// The table of all functions. Its data comes from src/overview.rs.

/**
 * @typedef {object} Row
 * @property {number} index
 * @property {string} link
 * @property {string} name
 * @property {string} file
 * @property {number} line
 * @property {string} verdict
 * @property {number} rank Of the verdict, the worst first.
 * @property {number} errors
 * @property {number} warnings
 * @property {number} known
 * @property {boolean} isPlotted
 * @property {string[]} kinds
 * @property {number[] | null} branches A part and the whole, as are `checks` and `correct`.
 * @property {number[] | null} checks
 * @property {number[] | null} correct
 * @property {string | null} certificate
 * @property {number} runs
 */

const ROWS_AT_A_TIME = 100;

/** @type {(row: Row) => string} */
const placeOf = ({ file, line }) => (line ? `${file}:${line}` : file);

/** Drops the first folders of a long path. @type {(path: string) => string} */
const shortened = (path) => (path.length <= 32 ? path : path.replace(/^.+?(?=\/(?:.{1,30}|[^/]*)$)/, "…"));

/** @type {(title: string, name: "branches" | "checks" | "correct") => Column<Row>} */
const shareColumn = (title, name) => ({
  title, style: "number",
  key: ({ [name]: share }) => (share?.[1] ? share[0] / share[1] : null),
  cell: ({ [name]: share }) => {
    if (!share?.[1]) return null;
    const fill = html("span");
    fill.style.width = `${(100 * share[0]) / share[1]}%`;
    return [name === "correct" ? percent(share[0], share[1]) : share.join("/"), html("span", { class: "meter" }, fill)];
  },
});

/** Only those that some function has something in. @param {Row[]} rows */
function overviewColumns(rows) {
  const sparks = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      sparks.unobserve(target);
      /** @type {Detail} */
      const { curves } = data(`function-${target.getAttribute("data-index")}`);
      if (curves.length) target.append(sparkline(curves));
    }
  }, { rootMargin: "300px" });
  /** @type {(title: string, name: "errors" | "warnings" | "known" | "runs") => Column<Row>} */
  const count = (title, name) => ({
    title, style: "number", descends: true,
    key: (row) => row[name] || null, cell: (row) => row[name] > 0 && row[name].toLocaleString("en"),
  });
  /** @type {Column<Row>[]} */
  const columns = [
    { title: "Verdict", key: (row) => row.rank, cell: (row) => badge(row.verdict) },
    { title: "Function", style: "name", key: (row) => row.name, cell: (row) => html("a", { href: row.link }, row.name) },
    {
      title: "Shape",
      cell: (row) => {
        const holder = html("div", { class: "shape", "data-index": row.index });
        sparks.observe(holder);
        return holder;
      },
    },
    { title: "Place", style: "muted", key: placeOf, cell: (row) => html("span", { title: placeOf(row) }, shortened(placeOf(row))) },
    count("Errors", "errors"),
    count("Warnings", "warnings"),
    count("In baseline", "known"),
    { title: "Kinds", key: (row) => row.kinds.join() || null, cell: (row) => row.kinds.join(", ") },
    shareColumn("Branches settled", "branches"),
    shareColumn("Checks proved", "checks"),
    { title: "Certificate", key: (row) => row.certificate, cell: (row) => row.certificate && badge(row.certificate) },
    shareColumn("Correct", "correct"),
    count("Runs", "runs"),
  ];
  return columns.filter(({ key }) => rows.some((row) => (key ? key(row) !== null : row.isPlotted)));
}

/** @type {(all: Row[], notes: string[]) => {node: HTMLElement, shown(): Row[]}} */
function overviewView(all, notes) {
  const rows = [...all].sort((a, b) => a.rank - b.rank || b.errors - a.errors || b.warnings - a.warnings);
  const table = sortableTable(overviewColumns(rows), rows, () => ({}), ROWS_AT_A_TIME);
  const status = html("span", { class: "muted", role: "status" });
  /** @type {Set<string>} */
  const chosen = new Set();
  const update = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    const matches = (/** @type {Row} */ row) => words.every((word) => [row.name, row.file, ...row.kinds].join(" ").toLowerCase().includes(word));
    table.filter((row) => (!chosen.size || chosen.has(row.verdict)) && matches(row));
    status.textContent = table.shown().length < rows.length ? `${table.shown().length} of ${rows.length} shown` : "";
  };
  const search = html("input", { type: "search", id: "filter", placeholder: "Filter by name, file or kind  ( / )", "aria-label": "Filter", input: update });
  const toggles = [...new Set(rows.map((row) => row.verdict))].map((verdict) => {
    const click = () => {
      if (!chosen.delete(verdict)) chosen.add(verdict);
      button.ariaPressed = String(chosen.has(verdict));
      update();
    };
    const label = `${rows.filter((row) => row.verdict === verdict).length} ${verdict.replace("-", " ")}`;
    const button = html("button", { type: "button", class: "bare", "aria-pressed": "false", title: MEANINGS[verdict], click }, badge(verdict, label));
    return button;
  });
  const remarks = notes.map((note) => html("p", { class: "note" }, prose(note)));
  const node = html("div", {},
    remarks.slice(0, 3),
    remarks.length > 3 && html("details", {}, html("summary", {}, counted(remarks.length - 3, "more note")), remarks.slice(3)),
    html("div", { class: "listing" }, html("div", { class: "controls" }, search, toggles, status), table.node));
  return { node, shown: table.shown };
}
