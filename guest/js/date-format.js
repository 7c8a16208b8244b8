// `Intl.DateTimeFormat` and the date methods that use it. The host does the formatting.

import "./date-parse.js";
import { ask, askInJson, define } from "./host.js";
import { defineFormatter } from "./intl-class.js";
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

/** @type {(id: number, ms: number) => string} */
const format = (id, ms) => askInJson("date.format", `[${id},${ms}]`);

defineFormatter("DateTimeFormat", {
  callable: true,
  make: (locales, options) => formatterFor("DateTimeFormat", locales, options),
  supported: "date.locales",
  bound: { format: (id) => (/** @type {unknown} */ date) => format(id, timeOf(date)) },
  methods: { formatToParts: (id, date) => ask("date.parts", [id, timeOf(date)]) },
  lacking: ["formatRange", "formatRangeToParts"],
});

for (const method of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) {
  define(Date.prototype, {
    /**
     * @param {unknown} locales
     * @param {unknown} options
     */
    [method](locales, options) {
      const ms = getTime.call(this);
      return Number.isNaN(ms) ? "Invalid Date" : format(formatterFor(method, locales, options).id, ms);
    },
  });
}
