// Maps numbers to an axis, and chooses its ticks.

/** @typedef {{name: string, range: number[], scale: string}} Axis */
/** @typedef {{at: number, text: string}} Tick `at` is a share of the axis. */
/** @typedef {{share(value: number): number, value(share: number): number, ticks: Tick[], title: string}} Scale */

/** @type {Record<string, ((value: number) => number)[]>} */
const WARPS = {
  linear: [(value) => value, (value) => value],
  log: [(value) => Math.log(Math.max(value, Number.MIN_VALUE)), Math.exp],
  "asinh-asinh": [(value) => Math.asinh(Math.asinh(value)), (value) => Math.sinh(Math.sinh(value))],
};

/** A number of the report, where infinities are words. @type {(value: number | string | boolean) => number} */
const number = (value) => (value === "inf" ? Infinity : value === "-inf" ? -Infinity : Number(value));

/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** @type {(value: number, digits?: number) => string} */
function figure(value, digits = 17) {
  const short = digits < 17 && Math.abs(value) < 1e308 ? Number(value.toPrecision(digits)) : value;
  const isPlain = short === 0 || (Math.abs(short) >= 1e-3 && Math.abs(short) < (digits < 17 ? 1e6 : 1e16));
  return (isPlain ? String(short) : short.toExponential()).replace("e+", "e").replace(/^-/, "−");
}

/** An axis that holds these values, by magnitude if they call for it. @type {(name: string, values: number[]) => Axis} */
function axisFor(name, values) {
  const known = values.filter((value) => !Number.isNaN(value)).map((it) => clamp(it, -Number.MAX_VALUE, Number.MAX_VALUE));
  const range = known.length ? [Math.min(...known), Math.max(...known)] : [0, 1];
  const isLog = range[0] > 1e-30 && range[1] > 1e4 * range[0] && range[1] < 1e30;
  return { name, range, scale: isLog ? "log" : range[1] - range[0] > 1e9 ? "asinh-asinh" : "linear" };
}

/**
 * @param {Axis} axis
 * @param {number} most About how many ticks fit.
 * @param {number} margin The share of the axis to leave free at each end.
 * @returns {Scale}
 */
function scaleOf(axis, most, margin = 0) {
  const [warp, unwarp] = WARPS[axis.scale] ?? WARPS.linear;
  let [low, high] = axis.range.map(number);
  const [from, to] = [warp(low), warp(high)];
  /** @param {number} value */
  const share = (value) => {
    const inner = from < to ? (warp(value) - from) / (to - from) : 0.5 + Math.sign(value - low);
    return clamp(margin + (1 - 2 * margin) * inner, -50, 50);
  };
  /** @param {number} at */
  const value = (at) => clamp(unwarp(from + ((at - margin) / (1 - 2 * margin)) * (to - from)), -Number.MAX_VALUE, Number.MAX_VALUE);
  if (!(from < to)) return { share, value, title: axis.name, ticks: [{ at: 0.5, text: figure(low, 6) }] };
  if (axis.scale !== "linear") {
    const title = `${axis.name} (${axis.scale === "log" ? "log scale" : "by magnitude"})`;
    return { share, value, title, ticks: magnitudeTicks(share, most, axis.scale === "log") };
  }
  // Where ticks would differ only in their last digits, they count from a round value in the range.
  const base = high - low < 2e-5 * Math.abs(low) ? roundestBetween(low, high) : 0;
  const [span, offset] = [high - low, low - base];
  const [first, last] = [offset - margin * span, offset + span + margin * span];
  const unit = 10 ** Math.floor(Math.log10(span / most));
  const step = [1, 2, 5, 10].map((times) => times * unit).find((it) => it * most >= span) || span;
  const ticks = Array.from({ length: 2 * most }, (_, k) => (Math.ceil(first / step) + k) * step)
    .filter((tick) => tick <= last + step * 1e-9)
    .map((tick) => ({ at: margin + ((1 - 2 * margin) * (tick - offset)) / span, text: figure(tick, span < 1e-300 ? 2 : 9) }));
  return { share, value, ticks, title: base ? `${axis.name} ${base < 0 ? "+" : "−"} ${figure(Math.abs(base))}` : axis.name };
}

/** @type {(low: number, high: number) => number} */
function roundestBetween(low, high) {
  const middle = low + (high - low) / 2;
  const rounded = Array.from({ length: 17 }, (_, digits) => Number(middle.toPrecision(digits + 1)));
  return rounded.find((value) => low <= value && value <= high) ?? middle;
}

/** Powers of ten, the plainest first, for as long as there is room. @type {(share: (value: number) => number, most: number, isLog: boolean) => Tick[]} */
function magnitudeTicks(share, most, isLog) {
  const all = Array.from({ length: 61 }, (_, k) => k - 30);
  const exponents = isLog ? [3, 2, 1].flatMap((every) => all.filter((it) => it % every === 0)) : [1, 10, 300, 3, 100, 30, 0, 6, 2, 18];
  const powers = exponents.map((exponent) => Number(`1e${exponent}`));
  /** @type {Tick[]} */
  const ticks = [];
  for (const value of isLog ? powers : [0, ...powers.flatMap((power) => [power, -power])]) {
    const at = share(value);
    if (at >= -1e-9 && at <= 1 + 1e-9 && ticks.every((tick) => Math.abs(tick.at - at) > 0.7 / most)) {
      ticks.push({ at, text: figure(value, 3) });
    }
  }
  return ticks;
}
