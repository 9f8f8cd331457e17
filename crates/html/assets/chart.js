// A framed chart with axes, a legend, and a readout that follows the pointer or the arrow keys.

/** @typedef {{x: number, y: number, text: string}} Probe In the chart's own units. */

const CHART = { width: 440, wide: 1060, height: 280, left: 66, right: 14, top: 22, bottom: 42, bar: 66 };
/** From dark to light, so that the order shows without colour too. */
const SHADES = [[46, 40, 110], [48, 98, 150], [40, 152, 146], [118, 200, 110], [246, 232, 96]];

/** @param {number} share */
function shade(share) {
  const at = clamp(share || 0, 0, 1) * (SHADES.length - 1);
  const below = Math.min(Math.floor(at), SHADES.length - 2);
  return `rgb(${SHADES[below].map((part, k) => Math.round(part + (SHADES[below + 1][k] - part) * (at - below)))})`;
}

class Chart {
  /**
   * @param {Axis} across
   * @param {Axis | null} up
   * @param {{shades?: Axis, margins?: number[], isWide?: boolean}} options `shades` adds a colour bar.
   */
  constructor(across, up, { shades, margins = [0.015, 0.06], isWide = false } = {}) {
    this.outerWidth = isWide ? CHART.wide : CHART.width;
    this.width = this.outerWidth - CHART.left - CHART.right - (shades ? CHART.bar : 0);
    this.height = CHART.height - CHART.top - CHART.bottom;
    this.across = scaleOf(across, shades ? 5 : isWide ? 12 : 6, margins[0]);
    this.up = up ? scaleOf(up, 7, margins[1]) : { share: () => 0.5, value: () => 0, ticks: [], title: "" };
    this.shades = shades && scaleOf(shades, 6);
    /** Clips what is drawn in it. */
    this.area = svg("svg", { width: this.width, height: this.height });
    this.over = svg("g");
    /** @type {Map<string, Attributes>} */
    this.keys = new Map();
    /** @type {Probe[]} */
    this.probes = [];
  }

  /** @param {number} value */
  x(value) {
    return this.across.share(value) * this.width;
  }

  /** @param {number} value */
  y(value) {
    return (1 - this.up.share(value)) * this.height;
  }

  /** @type {(tag: string, attributes: Attributes, key?: string) => void} */
  add(tag, attributes, key) {
    this.area.append(svg(tag, attributes));
    if (key) this.keys.set(key, { tag, class: attributes.class });
  }

  /** A rectangle between two corners, never too thin to see. @type {(xs: number[], ys: number[], attributes: Attributes, key?: string) => void} */
  box(xs, ys, attributes, key) {
    const [[x, width], [y, height]] = [xs, ys].map(([a, b]) => {
      const size = Math.max(Math.abs(b - a), 2);
      return [(a + b - size) / 2, size];
    });
    this.add("rect", { x, y, width, height, ...attributes }, key);
  }

  /** @type {(xs: number[], ys: number[], style: string, key?: string) => void} */
  line(xs, ys, style, key) {
    const points = xs.map((x, k) => `${this.x(x).toFixed(1)},${this.y(ys[k]).toFixed(1)}`);
    this.add("path", { class: style, d: `M${points.join("L")}` }, key);
  }

  /** The number of a finding. @type {(x: number, y: number, index: number, level: string) => void} */
  flag(x, y, index, level) {
    const attributes = { class: `flag ${level}`, transform: `translate(${x} ${y})`, click: () => reveal(`finding-${index}`) };
    this.over.append(svg("g", attributes, svg("circle", { r: 8 }), svg("text", { y: 3.5 }, String(index + 1))));
  }

  /** @type {(title: string, remarks: Child[]) => HTMLElement} */
  figure(title, remarks) {
    const readout = html("output", { "aria-live": "polite" });
    const cursor = svg("circle", { class: "cursor", r: 5, visibility: "hidden" });
    const inside = svg("g", { transform: `translate(${CHART.left} ${CHART.top})` },
      this.grid(), this.area, svg("rect", { class: "frame", width: this.width, height: this.height }), this.colourBar(), this.over, cursor);
    let current = -1;
    /** @param {number} index */
    const point = (index) => {
      const probe = this.probes[(current = index)];
      readout.textContent = probe?.text ?? "";
      filled(cursor, probe ? { cx: probe.x, cy: clamp(probe.y, 0, this.height), visibility: "visible" } : { visibility: "hidden" }, []);
    };
    const picture = svg("svg", {
      class: "chart", viewBox: `0 0 ${this.outerWidth} ${CHART.height}`, role: "img", tabindex: 0,
      "aria-label": `${title}. The left and right arrow keys read its values.`,
      pointermove: (/** @type {PointerEvent} */ event) => {
        const frame = picture.getBoundingClientRect();
        const zoom = this.outerWidth / frame.width;
        const [x, y] = [(event.clientX - frame.left) * zoom - CHART.left, (event.clientY - frame.top) * zoom - CHART.top];
        const distances = this.probes.map((probe) => Math.hypot(probe.x - x, (probe.y - y) / 4));
        point(distances.indexOf(Math.min(...distances)));
      },
      pointerleave: () => point(-1),
      blur: () => point(-1),
      keydown: (/** @type {KeyboardEvent} */ event) => {
        const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
        if (!step || event.altKey) return;
        event.preventDefault();
        point(clamp(current + step * (event.shiftKey ? 10 : 1), 0, this.probes.length - 1));
      },
    }, inside);
    const said = remarks.filter(Boolean).map((remark) => html("span", { class: "remark" }, remark));
    return html("figure", {}, html("figcaption", {}, title), picture, html("div", { class: "legend" }, this.legend(), said), readout);
  }

  grid() {
    const { width, height } = this;
    const across = this.across.ticks.flatMap(({ at, text }) => [
      svg("path", { class: "grid", d: `M${at * width} 0v${height + 4}` }),
      svg("text", { x: at * width, y: height + 16, "text-anchor": at > 0.97 && text.length > 4 ? "end" : "middle" }, text),
    ]);
    const up = this.up.ticks.flatMap(({ at, text }) => [
      svg("path", { class: "grid", d: `M-4 ${(1 - at) * height}h${width + 4}` }),
      svg("text", { x: -7, y: (1 - at) * height + 3.5, "text-anchor": "end" }, text),
    ]);
    return svg("g", {}, across, up,
      svg("text", { class: "title", x: width / 2, y: height + 34 }, this.across.title),
      svg("text", { class: "title", transform: `translate(${11 - CHART.left} ${height / 2}) rotate(-90)` }, this.up.title));
  }

  colourBar() {
    if (!this.shades) return null;
    const [steps, height] = [48, this.height];
    const strips = Array.from({ length: steps }, (_, k) =>
      svg("rect", { class: "tile", y: (k * height) / steps, width: 10, height: height / steps, fill: shade(1 - k / (steps - 1)) }));
    const ticks = this.shades.ticks.map(({ at, text }) => svg("text", { x: 14, y: (1 - at) * height + 3.5 }, text));
    const title = svg("text", { x: CHART.bar, y: -9, "text-anchor": "end" }, this.shades.title);
    return svg("g", { transform: `translate(${this.width + 10} 0)` }, strips, ticks, title);
  }

  legend() {
    /** @type {Record<string, Attributes>} */
    const shapes = { rect: { width: 18, height: 12 }, path: { d: "M0 6h18" }, circle: { cx: 9, cy: 6, r: 4 }, ellipse: { cx: 9, cy: 6, rx: 7, ry: 5 } };
    return [...this.keys].map(([name, { tag, class: style }]) =>
      html("span", {}, svg("svg", { width: 18, height: 12, "aria-hidden": "true" }, svg(String(tag), { class: style, ...shapes[String(tag)] })), name));
  }
}
