// `structuredClone`.

import { define, domError } from "./host.js";

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const UNCLONEABLE = [Promise, WeakMap, WeakSet, WeakRef];
const BOXES = [Number, String, Boolean, BigInt];

/** @param {string} what */
const refusal = (what) => domError(`${what} could not be cloned.`, "DataCloneError");

/**
 * @param {any} value
 * @param {Map<object, unknown>} copies
 * @returns {any}
 */
function clone(value, copies) {
  if (typeof value === "function" || typeof value === "symbol") throw refusal(`A ${typeof value}`);
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);

  const isPlain = Object.getPrototypeOf(value) === Object.prototype;
  const copy = isPlain ? {} : shell(value, copies);
  copies.set(value, copy);
  if (isPlain || Array.isArray(copy) || Object.getPrototypeOf(copy) === Object.prototype) {
    for (const key of Object.keys(value)) {
      const member = clone(value[key], copies);
      // Assigning this one key would set the prototype instead.
      if (key !== "__proto__") copy[key] = member;
      else Object.defineProperty(copy, key, { value: member, enumerable: true, writable: true, configurable: true });
    }
  } else if (copy instanceof Map) {
    for (const [key, member] of value) copy.set(clone(key, copies), clone(member, copies));
  } else if (copy instanceof Set) {
    for (const member of value) copy.add(clone(member, copies));
  } else if (copy instanceof Error && "cause" in value) {
    define(copy, { cause: clone(value.cause, copies) });
  }
  return copy;
}

/**
 * A copy of the right kind, without its members yet. An instance of a class becomes a plain object.
 * @param {any} value
 * @param {Map<object, unknown>} copies
 * @returns {any}
 */
function shell(value, copies) {
  if (Array.isArray(value)) return new Array(value.length);
  if (value instanceof Date) return new Date(value.getTime());
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  if (value instanceof RegExp) return new RegExp(value.source, value.flags);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (ArrayBuffer.isView(value)) {
    const View = /** @type {any} */ (value.constructor);
    return new View(clone(value.buffer, copies), value.byteOffset, Reflect.get(value, "length") ?? value.byteLength);
  }
  if (value instanceof Error) {
    const error = new (ERRORS.find((kind) => kind.name === value.name) ?? Error)(value.message);
    define(error, { stack: value.stack });
    return error;
  }
  if (UNCLONEABLE.some((kind) => value instanceof kind)) throw refusal(`A ${value.constructor.name}`);
  return BOXES.some((kind) => value instanceof kind) ? Object(value.valueOf()) : {};
}

/** @type {(value: unknown, options?: { transfer?: unknown[] }) => unknown} */
function structuredClone(value, options) {
  if (options?.transfer?.length) throw new RangeError("structuredClone does not support `transfer`");
  return clone(value, new Map());
}

define(globalThis, { structuredClone });
