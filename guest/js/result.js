// A program's value as the text that the model gets. Nothing turns into `{}` or `null` without a word.

import { cut, cutText } from "./cut.js";
import { exact, host } from "./host.js";

const { parse, stringify } = JSON;
const objectPrototype = Object.prototype;
/** Deeper than any JSON reader that a client is likely to have, and far short of the stack. */
const DEEPEST = 500;

/**
 * @param {unknown} value
 * @param {number} limit In characters.
 * @returns {Promise<{ text: string, notices: string[] }>}
 */
export async function render(value, limit) {
  /** @type {Map<object, unknown>} */
  const resolved = new Map();
  let pass = new Pass(resolved);
  let text = pass.stringify(value);
  while (pass.promises.size > 0) {
    await Promise.all([...pass.promises].map(async (promise) => resolved.set(promise, await promise)));
    pass = new Pass(resolved);
    text = pass.stringify(value);
  }
  const notices =
    pass.losses.length > 0 ? [`JSON cannot hold these parts of the result: ${pass.losses.join("; ")}.`] : [];
  if (text.length <= limit) return { text, notices };

  const fitted = typeof value === "string" ? cutText(value, limit) : cut(parse(text), limit);
  notices.push(
    `The result had ${text.length} characters and the limit is ${limit}, so it was cut: ${fitted.dropped}. ` +
      "Ask for less: filter, count or total the data in the program, return only the fields you need, or slice it.",
  );
  return { text: fitted.text, notices };
}

/** One attempt at the JSON. It is final if it met no promise whose value is still unknown. */
class Pass {
  /** @type {Set<Promise<unknown>>} */
  promises = new Set();
  /** @type {string[]} */
  losses = [];
  /** @type {{ original: unknown, written: unknown, key: string }[]} The objects that are being written. */
  #open = [];
  #resolved;

  /** @param {Map<object, unknown>} resolved */
  constructor(resolved) {
    this.#resolved = resolved;
  }

  /** @param {unknown} value */
  stringify(value) {
    if (typeof value === "string") return value;
    if (host.isPlain(value)) return stringify(value);
    const replace = this.#replace.bind(this);
    const json = stringify(value, function (key, item) {
      const plain = typeof item === "string" || Number.isFinite(item) || typeof item === "boolean" || item == null;
      return plain ? item : replace(this, key, item);
    });
    return json ?? "null";
  }

  /**
   * @param {unknown} holder
   * @param {string} key
   * @param {unknown} original
   */
  #replace(holder, key, original) {
    const open = this.#open;
    while (open.length > 0 && open[open.length - 1].written !== holder) open.pop();
    if (original instanceof Promise) {
      if (!this.#resolved.has(original)) return void this.promises.add(original);
      original = this.#resolved.get(original);
      if (original instanceof Date) return original.toJSON();
    }
    switch (typeof original) {
      case "bigint":
        return exact(original);
      case "number":
      case "function":
      case "symbol":
        if (!Number.isFinite(original) && this.losses.length < 5) {
          this.losses.push(`${this.#path(key)} is ${typeof original === "number" ? original : `a ${typeof original}`}`);
        }
        return original;
      case "object": {
        if (original === null) return null;
        if (open.some((parent) => parent.original === original)) {
          throw new TypeError(`The result has a cycle: ${this.#path(key)} refers to an object that contains it`);
        }
        if (open.length >= DEEPEST) throw new RangeError(`The result is nested more than ${DEEPEST} deep`);
        // An iterator can be read only once, and there may be another pass.
        if (original instanceof Iterator && !this.#resolved.has(original)) this.#resolved.set(original, [...original]);
        const written = this.#resolved.get(original) ?? asJson(original);
        open.push({ original, written, key });
        return written;
      }
      default:
        return original;
    }
  }

  /** @param {string} last */
  #path(last) {
    const keys = [...this.#open.map(({ key }) => key), last].slice(1);
    return `result${keys.map((key) => (/^\d+$/.test(key) ? `[${key}]` : `.${key}`)).join("")}`;
  }
}

/**
 * What to write for an object whose content is not in its enumerable properties.
 * @param {any} value
 */
function asJson(value) {
  if (Array.isArray(value) || Object.getPrototypeOf(value) === objectPrototype) return value;
  if (value instanceof Map) {
    const keys = [...value.keys()];
    const named = keys.every((key) => Object(key) !== key) && new Set(keys.map(String)).size === keys.length;
    return named ? Object.fromEntries(value) : [...value];
  }
  if (value instanceof Error) {
    const { name, message, cause } = value;
    return { name, message, .../** @type {object} */ (value), cause, errors: Reflect.get(value, "errors") };
  }
  if (value instanceof RegExp) return String(value);
  if (value instanceof ArrayBuffer) return [...new Uint8Array(value)];
  return Symbol.iterator in value && !(value instanceof String) ? [...value] : value;
}
