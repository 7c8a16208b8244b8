// A `Date` that reads and writes text as V8's does. It shares QuickJS's prototype, so its instances are ordinary dates.

import { ask, define } from "./host.js";

const NativeDate = globalThis.Date;
const { getTime, toString, toTimeString } = NativeDate.prototype;

/** The forms on which QuickJS agrees with V8, which need no trip to the host. */
const PLAIN_ISO =
  /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])(?:T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{3})?Z)?$/;
const LONGEST_TEXT = 1000;
const LONE_SURROGATE = /\p{Surrogate}/gu;

/**
 * @param {unknown} value
 * @returns {number}
 */
function parse(value) {
  const text = `${value}`;
  if (PLAIN_ISO.test(text)) return NativeDate.parse(text);
  if (text.length > LONGEST_TEXT) return NaN;
  return ask("date.parse", text.replace(LONE_SURROGATE, "\ufffd")) ?? NaN;
}

/**
 * What the constructor makes of an object: an array that holds one string, for example, is read as that string.
 * @param {any} object
 */
function primitiveOf(object) {
  if (object instanceof NativeDate) return getTime.call(object);
  if (object[Symbol.toPrimitive]) return object[Symbol.toPrimitive]("default");
  const value = object.valueOf?.();
  return value === undefined || Object(value) === value ? String(object) : value;
}

/** @param {any[]} parts */
function Date(...parts) {
  if (!new.target) return new NativeDate().toString();
  if (parts.length === 1 && typeof parts[0] !== "number") {
    const value = typeof parts[0] !== "string" && Object(parts[0]) === parts[0] ? primitiveOf(parts[0]) : parts[0];
    parts[0] = typeof value === "string" ? parse(value) : value;
  }
  return Reflect.construct(NativeDate, parts, new.target);
}

/** @param {string} text */
const withZoneName = (text) => (text === "Invalid Date" ? text : `${text} (Coordinated Universal Time)`);

Object.defineProperties(Date, { prototype: { value: NativeDate.prototype, writable: false }, length: { value: 7 } });
define(Date, { now: NativeDate.now, parse, UTC: NativeDate.UTC });
define(NativeDate.prototype, {
  constructor: Date,
  toString() {
    return withZoneName(toString.call(this));
  },
  toTimeString() {
    return withZoneName(toTimeString.call(this));
  },
});
define(globalThis, { Date });
