// A table that sorts by any column.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child | Child[]} cell
 * @property {(row: Row) => number | string | null} [key] Rows without one come last.
 * @property {boolean} [descends] The first click puts the largest first.
 * @property {string} [style]
 */

/**
 * Starts sorted by the first column. Ties keep the order of `rows`.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {(row: Row) => Attributes} attributes
 * @param {number} batch How many rows to draw at a time. More follow when the end comes into view.
 */
function sortableTable(columns, rows, attributes, batch = Infinity) {
  const collator = new Intl.Collator("en", { numeric: true });
  const body = html("tbody");
  /** @type {Map<Row, HTMLElement>} */
  const lines = new Map();
  let [sorted, descends, shown] = [columns[0], false, rows];
  /** @type {(row: Row) => boolean} */
  let isWanted = () => true;

  /** @param {Row} row */
  const line = (row) => {
    const cells = () => columns.map((column) => html("td", { class: column.style }, column.cell(row)));
    const made = lines.get(row) ?? html("tr", attributes(row), cells());
    lines.set(row, made);
    return made;
  };
  /** @type {(a: Row, b: Row) => number} */
  const order = (a, b) => {
    const [first, second] = [a, b].map((row) => sorted.key?.(row) ?? null);
    if (first === null || second === null) return Number(first === null) - Number(second === null);
    const sign = typeof first === "string" ? collator.compare(first, String(second)) : first - Number(second);
    return descends ? -sign : sign;
  };
  const extend = () => {
    filled(body, {}, [shown.slice(body.rows.length, body.rows.length + batch).map(line)]);
    more.hidden = body.rows.length === shown.length;
    // Observing anew tells again of an end that is still in view.
    ends.unobserve(more);
    ends.observe(more);
  };
  const more = html("button", { type: "button", class: "more", click: extend }, "Show more");
  const ends = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && extend(), { rootMargin: "600px" });
  const draw = () => {
    shown = rows.filter(isWanted).sort(order);
    body.replaceChildren();
    extend();
    heads.forEach((head, index) => {
      head.ariaSort = columns[index] !== sorted ? null : descends ? "descending" : "ascending";
    });
  };
  const heads = columns.map((column) => {
    const click = () => {
      [sorted, descends] = [column, column === sorted ? !descends : Boolean(column.descends)];
      draw();
    };
    const title = column.key ? html("button", { type: "button", click }, column.title) : column.title;
    return html("th", { scope: "col", class: column.style }, title);
  });
  draw();
  const table = html("table", { class: "sortable" }, html("thead", {}, html("tr", {}, heads)), body);
  return {
    node: html("div", {}, html("div", { class: "scroll" }, table), more),
    shown: () => shown,
    /** @param {(row: Row) => boolean} test */
    filter(test) {
      isWanted = test;
      draw();
    },
  };
}
