// Comparing strings and changing their case by the rules of a locale.

import { ask, define, host } from "./host.js";
import { defineFormatter } from "./intl-class.js";
import { open, opener } from "./intl.js";

const { collate } = host;
const collatorFor = opener("intl.Collator");

/** The host always has this collator, that of en-US. */
const DEFAULT_COLLATOR = 0;

/** The languages whose case rules differ from Unicode's default. */
const SPECIAL_CASING = /^(az|el|lt|tr)(-|$)/;

defineFormatter("Collator", {
  callable: true,
  bound: { compare: (id) => (/** @type {unknown} */ a, /** @type {unknown} */ b) => collate(id, `${a}`, `${b}`) },
});

/**
 * @param {unknown} receiver
 * @param {string} method
 */
function textOf(receiver, method) {
  if (receiver == null) throw new TypeError(`String.prototype.${method} called on null or undefined`);
  return `${receiver}`;
}

/**
 * @param {string} text
 * @param {unknown} locales
 * @param {boolean} upper
 */
function changeCase(text, locales, upper) {
  const tag = locales === undefined ? "" : (open("intl.canonical", locales, {})[0] ?? "");
  if (SPECIAL_CASING.test(tag)) return ask("intl.case", [tag, upper, text]);
  return upper ? text.toUpperCase() : text.toLowerCase();
}

/**
 * @this {unknown}
 * @param {unknown} other
 * @param {unknown} locales
 * @param {unknown} options
 */
function localeCompare(other, locales, options) {
  return collate(
    locales === undefined && options === undefined ? DEFAULT_COLLATOR : collatorFor(locales, options),
    typeof this === "string" ? this : textOf(this, "localeCompare"),
    typeof other === "string" ? other : `${other}`,
  );
}
host.setLocaleCompare(localeCompare);

define(String.prototype, {
  localeCompare: host.localeCompare,
  /** @param {unknown} locales */
  toLocaleLowerCase(locales) {
    return changeCase(textOf(this, "toLocaleLowerCase"), locales, false);
  },
  /** @param {unknown} locales */
  toLocaleUpperCase(locales) {
    return changeCase(textOf(this, "toLocaleUpperCase"), locales, true);
  },
});
