// Formatting numbers by the rules of a locale.

import { ask, askInJson, define } from "./host.js";
import { defineFormatter } from "./intl-class.js";
import { opener } from "./intl.js";

const formatterFor = opener("intl.NumberFormat");

/**
 * A number as text for the host, since JSON has no NaN, infinity or minus zero.
 * @param {any} value
 */
export function spell(value) {
  const number = +value;
  return Object.is(number, -0) ? "-0" : `${number}`;
}

/**
 * Like `spell`, but keeps every digit of a BigInt or of a decimal in a string.
 * @param {unknown} value
 */
function spellExactly(value) {
  const exact = typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value) && Number.isFinite(+value);
  return exact || typeof value === "bigint" ? `${value}` : spell(value);
}

/**
 * @param {number} id
 * @param {unknown} value
 */
function format(id, value) {
  return askInJson(
    "intl.number",
    `[${id},false,"${typeof value === "number" && value ? value : spellExactly(value)}"]`,
  );
}

/** @param {any} options */
function check(options) {
  const style = options?.style;
  if (style === "currency" && options.currency === undefined) {
    throw new TypeError("Currency code is required with currency style.");
  }
  if (style === "unit" && options.unit === undefined) throw new TypeError("Unit is required with unit style.");
}

defineFormatter("NumberFormat", {
  callable: true,
  check,
  bound: { format: (id) => (/** @type {unknown} */ value) => format(id, value) },
  methods: { formatToParts: (id, value) => ask("intl.number", [id, true, spellExactly(value)]) },
  lacking: ["formatRange", "formatRangeToParts"],
});

for (const { prototype } of [Number, BigInt]) {
  /** @type {Function} */
  const valueOf = prototype.valueOf;
  define(prototype, {
    /**
     * @param {unknown} locales
     * @param {unknown} options
     */
    toLocaleString(locales, options) {
      check(options);
      return format(formatterFor(locales, options), valueOf.call(this));
    },
  });
}

for (const prototype of [Array.prototype, Object.getPrototypeOf(Uint8Array.prototype)]) {
  define(prototype, {
    /**
     * @this {ArrayLike<any>}
     * @param {unknown} locales
     * @param {unknown} options
     */
    toLocaleString(locales, options) {
      return Array.from(this, (item) => (item == null ? "" : `${item.toLocaleString(locales, options)}`)).join(",");
    },
  });
}
