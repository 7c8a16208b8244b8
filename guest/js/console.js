// `console`. Every method writes lines to the run's one log.

import { define, host } from "./host.js";
import { inspect } from "./inspect.js";

let room = true;
let indent = "";
/** @type {Map<string, number>} */
const counts = new Map();
/** @type {Map<string, number>} */
const started = new Map();

/** @param {unknown} value */
const plain = (value) => (typeof value === "string" ? value : inspect(value));

/** @type {Record<string, (value: any) => string>} */
const PLACEHOLDERS = {
  s: plain,
  d: (value) => inspect(typeof value === "bigint" ? value : Number(value)),
  i: (value) => inspect(typeof value === "bigint" ? value : parseInt(value)),
  f: (value) => inspect(parseFloat(value)),
  j: (value) => JSON.stringify(value),
  o: (value) => inspect(value),
  O: (value) => inspect(value),
  c: () => "",
};

/** @param {unknown[]} values */
function format([first, ...rest]) {
  if (typeof first === "string" && rest.length > 0) {
    first = first.replace(/%([sdifjoOc%])/g, (whole, /** @type {string} */ letter) => {
      if (letter === "%") return "%";
      return rest.length > 0 ? PLACEHOLDERS[letter](rest.shift()) : whole;
    });
  }
  return [first, ...rest].map(plain).join(" ");
}

/**
 * @param {string} level
 * @returns {(...values: unknown[]) => void}
 */
const writer =
  (level) =>
  (...values) => {
    // Once the log is full, nothing more is formatted.
    if (room) room = host.log(indent + level + (values.length > 0 ? format(values) : ""));
  };

const log = writer("");
const error = writer("[error] ");

/** @param {unknown[]} label */
function group(...label) {
  if (label.length > 0) log(...label);
  indent += "  ";
}

const timeLog = (label = "default") => log(`${label}: ${Date.now() - (started.get(label) ?? NaN)}ms`);

define(globalThis, {
  console: {
    log,
    info: log,
    debug: log,
    trace: log,
    warn: writer("[warn] "),
    error,
    dir: (/** @type {unknown} */ value) => log(inspect(value)),
    table: (/** @type {unknown} */ rows) => (Array.isArray(rows) ? rows.forEach((row) => log(row)) : log(rows)),
    /** @type {(holds: unknown, ...values: unknown[]) => void} */
    assert: (holds, ...values) => (holds ? undefined : error("Assertion failed:", ...values)),
    count: (label = "default") => log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
    countReset: (label = "default") => void counts.delete(label),
    group,
    groupCollapsed: group,
    groupEnd: () => void (indent = indent.slice(2)),
    time: (label = "default") => void started.set(label, Date.now()),
    timeLog,
    timeEnd: timeLog,
  },
});
