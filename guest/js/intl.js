// The `Intl` object, and what its members share.

import { ask, define } from "./host.js";

define(globalThis, { Intl: Object.defineProperty({}, Symbol.toStringTag, { value: "Intl", configurable: true }) });

/** @type {Map<string, any>} */
const opened = new Map();

/**
 * Has the host make a formatter, once for each combination of locales and options, and gives its answer.
 * @param {string} topic
 * @param {unknown} locales
 * @param {unknown} options
 */
export function open(topic, locales, options) {
  if (locales === null || options === null) throw new TypeError("Locales and options may be undefined, but not null");
  const question = [locales === undefined ? [] : [locales].flat().map(String), flatten(options)];
  const key = topic + JSON.stringify(question);
  if (!opened.has(key)) opened.set(key, ask(topic, question));
  return opened.get(key);
}

/**
 * Copies the options that have a value, inherited ones included, which `JSON.stringify` would drop.
 * @param {any} options
 */
function flatten(options) {
  /** @type {Record<string, unknown>} */
  const flat = {};
  if (typeof options !== "object") return flat;
  for (const name in options) if (options[name] !== undefined) flat[name] = options[name];
  return flat;
}

const MOST_RECENT = 8;

/**
 * Gives an `open` for methods that run in loops. It recognises its last few arguments without making JSON of them.
 * @param {string} topic
 * @returns {(locales: unknown, options: any) => number} The formatter's id.
 */
export function opener(topic) {
  /** @type {{ locales: unknown, options: Record<string, unknown>, count: number, id: number }[]} */
  const recent = [];
  return (locales, options) => {
    search: for (let index = 0; index < recent.length && options !== null; index++) {
      const entry = recent[index];
      if (!sameLocales(entry.locales, locales)) continue;
      let count = 0;
      for (const name in options) {
        const value = options[name];
        if (value !== entry.options[name]) continue search;
        if (value !== undefined) count++;
      }
      if (count === entry.count) return entry.id;
    }
    const { id } = open(topic, locales, options);
    const flat = flatten(options);
    const count = Object.keys(flat).length;
    recent.unshift({ locales: Array.isArray(locales) ? [...locales] : locales, options: flat, count, id });
    if (recent.length > MOST_RECENT) recent.pop();
    return id;
  };
}

/**
 * @param {unknown} a
 * @param {unknown} b
 */
function sameLocales(a, b) {
  if (a === b) return true;
  return Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((tag, index) => tag === b[index]);
}
