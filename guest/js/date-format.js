// `Intl.DateTimeFormat` and the date methods that use it. The host does the formatting.

import "./date-parse.js";
import { ask, define } from "./host.js";
import { open } from "./intl.js";

/** @typedef {{ id: number, resolved: object }} Formatter */

const FIELDS = "weekday era year month day dayPeriod hour minute second fractionalSecondDigits timeZoneName".split(" ");
const SETTINGS = "dateStyle timeStyle timeZone hour12 hourCycle calendar numberingSystem localeMatcher formatMatcher";
/** All that V8 reads. Any other name means nothing to it either. */
const OPTIONS = [...FIELDS, ...SETTINGS.split(" ")];

const { getTime } = Date.prototype;
const { now } = Date;

/**
 * @param {string} method
 * @param {unknown} locales
 * @param {any} options
 * @returns {Formatter}
 */
function formatterFor(method, locales, options) {
  /** @type {Record<string, string | boolean>} */
  const read = { method };
  if (options !== undefined) {
    for (const name of OPTIONS) {
      const value = options[name];
      if (value !== undefined) read[name] = name === "hour12" ? Boolean(value) : `${value}`;
    }
  }
  if ("dateStyle" in read || "timeStyle" in read) {
    const field = FIELDS.find((name) => name in read);
    if (field) throw new TypeError(`Can't set option ${field} when dateStyle or timeStyle is used`);
    if (method === "toLocaleDateString" && "timeStyle" in read) throw new TypeError("Invalid option : timeStyle");
    if (method === "toLocaleTimeString" && "dateStyle" in read) throw new TypeError("Invalid option : dateStyle");
  }
  return open("date.open", locales, read);
}

/** @param {any} date */
function timeOf(date) {
  const ms = date === undefined ? now() : +date;
  if (!(Math.abs(ms) <= 8.64e15)) throw new RangeError("Invalid time value");
  return Math.trunc(ms);
}

/** @type {WeakMap<object, Formatter & { format: (date?: unknown) => string }>} */
const instances = new WeakMap();

/** @param {object} instance */
function stateOf(instance) {
  const state = instances.get(instance);
  if (!state) throw new TypeError("The receiver is not an Intl.DateTimeFormat");
  return state;
}

/**
 * Not a class, because it may be called without `new`.
 * @param {unknown} [locales]
 * @param {unknown} [options]
 * @returns {object}
 */
function DateTimeFormat(locales, options) {
  const { id, resolved } = formatterFor("DateTimeFormat", locales, options);
  const instance = Object.create((new.target ?? DateTimeFormat).prototype);
  instances.set(instance, { id, resolved, format: (date) => ask("date.format", [id, timeOf(date)]) });
  return instance;
}

/** @param {string} name */
const unsupported = (name) => () => {
  throw new RangeError(`Intl.DateTimeFormat's ${name} is not supported. Format each date and join the two.`);
};

Object.defineProperties(DateTimeFormat.prototype, {
  [Symbol.toStringTag]: { value: "Intl.DateTimeFormat", configurable: true },
  format: {
    get() {
      return stateOf(this).format;
    },
    configurable: true,
  },
});
define(DateTimeFormat.prototype, {
  /** @param {unknown} date */
  formatToParts(date) {
    return ask("date.parts", [stateOf(this).id, timeOf(date)]);
  },
  resolvedOptions() {
    return { ...stateOf(this).resolved };
  },
  formatRange: unsupported("formatRange"),
  formatRangeToParts: unsupported("formatRangeToParts"),
});
define(DateTimeFormat, {
  supportedLocalesOf: (/** @type {unknown} */ locales) => [...open("date.locales", locales, {})],
});
define(Intl, { DateTimeFormat });

for (const method of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) {
  define(Date.prototype, {
    /**
     * @param {unknown} locales
     * @param {unknown} options
     */
    [method](locales, options) {
      const ms = getTime.call(this);
      return Number.isNaN(ms) ? "Invalid Date" : ask("date.format", [formatterFor(method, locales, options).id, ms]);
    },
  });
}
