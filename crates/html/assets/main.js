// Shows the overview, or the function that the address names.

function start() {
  /** @type {{verb: string, version: string, problems: string[], notes: string[], rows: Row[]}} */
  const { verb, version, problems, notes, rows } = data("overview");
  filled(document.getElementById("verb") ?? html("span"), { title: `Release ${version}` }, [html("code", {}, verb)]);
  /** @type {Map<string, Row>} */
  const byLink = new Map();
  rows.forEach((row, index) => {
    const link = `#${encodeURIComponent(row.name).replaceAll("'", "%27")}`;
    Object.assign(row, { index, link: byLink.has(link) ? `${link}/${index}` : link });
    byLink.set(row.link, row);
  });
  const overview = overviewView(rows, notes);
  document.body.classList.toggle("alone", rows.length === 1);
  const holder = html("div");
  document.querySelector("main")?.append(...problems.map((text) => html("p", { class: "note error" }, prose(text))), overview.node, holder);
  /** Where the overview was left. @type {{scroll: number, focus: Element | null}} */
  let left = { scroll: 0, focus: null };
  const route = () => {
    const row = byLink.get(location.hash);
    if (row && !overview.node.hidden) left = { scroll: scrollY, focus: document.activeElement };
    overview.node.hidden = Boolean(row) && rows.length > 1;
    const shown = row ?? (rows.length === 1 ? rows[0] : null);
    const order = overview.shown();
    holder.replaceChildren(...(shown ? [functionView(shown, verb, order[order.indexOf(shown) - 1], order[order.indexOf(shown) + 1])] : []));
    scrollTo(0, row ? 0 : left.scroll);
    const focus = row ? holder.querySelector("h1") : left.focus;
    if (focus instanceof HTMLElement) focus.focus({ preventScroll: true });
  };
  history.scrollRestoration = "manual";
  addEventListener("hashchange", route);
  addEventListener("keydown", shortcut);
  document.getElementById("theme")?.addEventListener("click", () => {
    const { style } = document.documentElement;
    const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
  });
  route();
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const id = { "/": "filter", j: "next", k: "previous", Escape: "up" }[event.key];
  const target = id && document.getElementById(id);
  const isTyping = event.target instanceof HTMLInputElement && event.target.type === "search";
  if (!target || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (id === "filter") target.focus();
  else target.click();
}

start();
