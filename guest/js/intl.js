// The `Intl` object, and what its members share.

import { ask, define } from "./host.js";

define(globalThis, { Intl: { [Symbol.toStringTag]: "Intl" } });

/** @type {Map<string, any>} */
const opened = new Map();

/**
 * Has the host make a formatter, once for each combination of locales and options, and gives its answer.
 * @param {string} topic
 * @param {unknown} locales
 * @param {unknown} options
 */
export function open(topic, locales, options) {
  const question = [locales === undefined ? [] : [locales].flat().map(String), options ?? {}];
  const key = topic + JSON.stringify(question);
  if (!opened.has(key)) opened.set(key, ask(topic, question));
  return opened.get(key);
}
