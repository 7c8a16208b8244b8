// `codemode`, and the calls that are waiting for the host.
//
// The guest is told no function names, so a run costs the same whatever the size of the catalog. Any name can be
// called, and the host's gate answers.

import { ask, define, exact, host } from "./host.js";

const { parse, stringify } = JSON;

/**
 * @typedef {object} Waiting
 * @property {(value: unknown) => void} resolve
 * @property {(error: Error) => void} reject
 * @property {number[]} places Where the call was made.
 * @property {string} [headers]
 */

/** @type {Map<number, Waiting>} */
const waiting = new Map();
let lastId = 0;

/** @type {WeakMap<object, string>} */
const headersOfReplies = new WeakMap();

/** @type {Map<string, Function | undefined>} */
const members = new Map();

/** Names that the language looks up by itself, and that must not look like functions of the catalog. */
const IMPLICIT = new Set(["then", "toJSON", "toString", "valueOf", "constructor", "hasOwnProperty"]);
const FUNCTION_METHODS = new Set(["call", "apply", "bind"]);

export const callsPending = () => waiting.size > 0;

/**
 * Makes these names `undefined`, for a program that tests whether they exist.
 * @param {string[]} names
 */
export function forgetNames(names) {
  for (const name of names) if (!(name in helpers)) members.set(name, undefined);
}

/**
 * Keeps what plain JSON would lose or refuse.
 * @param {string} key
 * @param {unknown} value
 */
function argumentValue(key, value) {
  switch (typeof value) {
    case "bigint":
      return exact(value);
    case "number":
      if (Number.isFinite(value)) return value;
      throw new TypeError(`\`${key}\` is ${value}`);
    case "object":
      if (value instanceof Promise) throw new TypeError(`\`${key || "args"}\` is a promise: await it first`);
      if (value instanceof Set) return [...value];
      return value instanceof Map ? Object.fromEntries(value) : value;
    default:
      return value;
  }
}

/**
 * @param {string} name
 * @param {unknown} args
 * @returns {Promise<unknown>}
 */
function call(name, args) {
  const places = host.places();
  return new Promise((resolve, reject) => {
    let json;
    try {
      json = args == null ? "{}" : ((host.isPlain(args) ? stringify(args) : stringify(args, argumentValue)) ?? "null");
    } catch (thrown) {
      const cause = thrown instanceof Error ? thrown.message : String(thrown);
      const error = errorAt(places, `codemode.${name}: the arguments cannot be sent: ${cause}`);
      throw Object.assign(error, { code: "invalid_arguments" });
    }
    waiting.set(++lastId, { resolve, reject, places });
    host.call(lastId, name, json);
  });
}

/**
 * An error whose stack points at a call that was made earlier.
 * @param {number[]} places
 * @param {string} message
 */
function errorAt(places, message) {
  const error = new Error(message);
  // An upstream's words must not pass for a place.
  let stack = `${error}`.replaceAll("program:", "program ");
  for (let at = 0; at < places.length; at += 2)
    stack += `\n    at <anonymous> (program:${places[at]}:${places[at + 1]})`;
  define(error, { stack });
  return error;
}

/** @param {number} id */
function settled(id) {
  const call = /** @type {Waiting} */ (waiting.get(id));
  waiting.delete(id);
  return call;
}

/**
 * Comes just before the reply that these headers belong to.
 * @param {number} id
 * @param {string} json
 */
export function headers(id, json) {
  /** @type {Waiting} */ (waiting.get(id)).headers = json;
}

/**
 * @param {number} id
 * @param {unknown} value
 */
export function reply(id, value) {
  const { resolve, headers } = settled(id);
  if (headers && typeof value === "object" && value) headersOfReplies.set(value, headers);
  resolve(value);
}

/**
 * @param {number} id
 * @param {string} json
 */
export function failure(id, json) {
  const { reject, places } = settled(id);
  const { message, ...details } = parse(json);
  reject(Object.assign(errorAt(places, message), details));
}

/** @type {Record<string, Function>} */
const helpers = Object.setPrototypeOf(
  {
    search: (/** @type {unknown} */ query) => call("search", { query }),
    describe: (/** @type {unknown} */ name) => call("describe", { name }),
    headers: (/** @type {object} */ reply) => parse(headersOfReplies.get(reply) ?? "{}"),
  },
  null,
);

/**
 * @param {string} prefix Empty, or a source's name and a dot.
 * @returns {ProxyHandler<any>}
 */
function namespace(prefix) {
  const has = (/** @type {string | symbol} */ key) => typeof key === "string" && ask("exists", prefix + key);
  return {
    get(target, key) {
      if (typeof key === "symbol" || IMPLICIT.has(key) || Object.hasOwn(target, key)) return target[key];
      if (prefix && FUNCTION_METHODS.has(key) && !has(key)) return target[key];
      // For `async ({ codemode }) => ...`.
      if (!prefix && key === "codemode" && !has(key)) return codemode;
      return (!prefix && helpers[key]) || member(prefix + key);
    },
    has: (target, key) => Object.hasOwn(target, key) || has(key),
    ownKeys: (target) => [...new Set([...ask("names", prefix), ...Reflect.ownKeys(target)])],
    getOwnPropertyDescriptor: (target, key) =>
      Object.getOwnPropertyDescriptor(target, key) ??
      (has(key) ? { value: member(prefix + String(key)), enumerable: true, configurable: true } : undefined),
  };
}

/**
 * A name right under `codemode` may be a function or a source, so it serves as both.
 * @param {string} name
 */
function member(name) {
  if (!members.has(name)) {
    const invoke = (/** @type {unknown} */ args) => call(name, args);
    if (name.includes(".")) return members.set(name, invoke).get(name);
    Reflect.deleteProperty(invoke, "name");
    Reflect.deleteProperty(invoke, "length");
    members.set(name, new Proxy(invoke, namespace(`${name}.`)));
  }
  return members.get(name);
}

/** @type {any} */
export const codemode = new Proxy({}, namespace(""));
define(globalThis, { codemode });

/**
 * What `import` statements become: the module at `path`, or one of its exports.
 * @param {string} path
 * @param {string | null} [name]
 */
export function importModule(path, name) {
  /** @type {Record<string, string>} Each export, and the function that it stands for. */
  const exports = ask("import", [String(path), name], Error);
  if (name && Object.hasOwn(exports, name)) return member(exports[name]);
  return Object.fromEntries(Object.entries(exports).map(([key, target]) => [key, member(target)]));
}
