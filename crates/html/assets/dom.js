// Builds elements. A string only ever becomes a text node or an attribute's value.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} Attributes */

/**
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes A function listens for the event of that name.
 * @param {(Child | Child[])[]} children
 */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null && value !== false) node.setAttribute(name, String(value));
  }
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

/** @type {<K extends keyof HTMLElementTagNameMap>(tag: K, attributes?: Attributes, ...children: (Child | Child[])[]) => HTMLElementTagNameMap[K]} */
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

const SVG_NAMESPACE = document.querySelector("svg")?.namespaceURI ?? null;

/** @type {(tag: string, attributes?: Attributes, ...children: (Child | Child[])[]) => SVGElement} */
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);

/** @type {(id: string) => any} */
const data = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "null");

/** A message, with what is in backticks as code. @type {(text: string) => Child[]} */
const prose = (text) => text.split(/`([^`]*)`/).map((part, index) => (index % 2 ? html("code", {}, part) : part));

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Never 0% or 100% by rounding. @type {(part: number, whole: number) => string} */
const percent = (part, whole) =>
  `${part === 0 ? 0 : part === whole ? 100 : Math.min(99, Math.max(1, Math.round((100 * part) / whole)))}%`;

/** Each status has a sign besides its colour. @type {Record<string, string>} */
const SIGNS = {
  error: "✕", warning: "▲", known: "–", skipped: "–", tested: "○", "no-findings": "○", "partly-proved": "◐", proved: "✓",
  certified: "✓", refuted: "✕", probable: "≈", unknown: "?", violated: "✕", unreachable: "∅",
  covered: "●", open: "○", infeasible: "∅", fragile: "✕", sensitive: "▲", robust: "◐", antifragile: "✓",
};

/** @type {(status: string, text?: string, attributes?: Attributes) => HTMLElement} */
const badge = (status, text = status.replace("-", " "), attributes = {}) =>
  html("span", { class: `badge ${status in SIGNS ? status : ""}`, ...attributes },
    html("span", { "aria-hidden": "true" }, SIGNS[status]), text);

/** @type {(title: string, ...children: (Child | Child[])[]) => HTMLElement} */
const section = (title, ...children) => html("section", {}, html("h2", {}, title), ...children);

/** Scrolls to an element, and gives it the keyboard. @param {string} id */
function reveal(id) {
  const target = document.getElementById(id);
  target?.scrollIntoView({ block: "center" });
  target?.focus({ preventScroll: true });
}

/** A shell command, and a button that copies it. @param {string} text */
function command(text) {
  const code = html("code", {}, text);
  const copy = async () => {
    getSelection()?.selectAllChildren(code);
    const isCopied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    button.textContent = isCopied ? "Copied" : "Selected";
  };
  const button = html("button", { type: "button", click: copy }, "Copy");
  return html("div", { class: "command" }, code, button);
}
