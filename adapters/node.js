// @ts-check
// Makes a black box of a JavaScript function: seamline learn --exec 'node node.js file.js:function' ...
//
// The function gets its arguments in the order of the signature, and may be async.
// Its outputs are what it returns, and what it writes into arrays and objects.
const { createInterface } = require("node:readline");
const { pathToFileURL } = require("node:url");

/** Infinities and NaN come as strings. @type {(key: string, value: unknown) => unknown} */
const decoded = (_, value) => (typeof value === "string" ? Number(value.replace("inf", "Infinity")) : value);

/** `JSON.stringify` would lose infinities, NaN, the sign of zero and an integer's last digits. @type {(value: any) => string} */
function encoded(value) {
  if (typeof value === "bigint" || (Number.isInteger(value) && Math.abs(value) > 2 ** 53)) return String(BigInt(value));
  if (typeof value === "number") return Object.is(value, -0) ? "-0.0" : String(value);
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return `[${Object.values(value).map(encoded)}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
  return `{${Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}:${encoded(item)}`)}}`;
}

/** @type {(target: string) => Promise<void>} */
async function serve(target) {
  const [, file, name] = target.match(/^(.+):(.+)$/) ?? [];
  if (!file) throw new Error("usage: node node.js file.js:function");
  // What the module prints goes to stderr, away from the answers.
  const answer = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  const loaded = await import(pathToFileURL(require.resolve(require("node:path").resolve(file))).href);
  const subject = loaded[name] ?? loaded.default?.[name];
  if (typeof subject !== "function") throw new Error(`${file} exports no function ${name}`);
  for await (const line of createInterface({ input: process.stdin })) {
    const inexact = line.match(/(?<=[:,["])-?\d{16,}(?=[,\]}"])/g)?.find((digits) => BigInt(+digits) !== BigInt(digits));
    if (inexact) return void answer(`JavaScript has no number ${inexact}: narrow its range\n`);
    const inputs = JSON.parse(line, decoded);
    const result = await subject(...Object.values(inputs));
    answer(`${encoded(result === undefined ? { result, ...inputs } : { ...inputs, result })}\n`);
  }
}

serve(process.argv[2] ?? "");
