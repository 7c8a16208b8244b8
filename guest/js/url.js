// `URL` and `URLSearchParams`. The host parses URLs, with the library that it uses for its own.

import { ask, define, host } from "./host.js";

const PARTS = ["href", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"];

/** @type {WeakMap<URLSearchParams, (query: string) => void>} How a URL's own parameters write back to it. */
const owners = new WeakMap();
/** @type {(params: URLSearchParams, query: string) => void} */
let reload;

/** @param {unknown} value */
const text = (value) => `${value}`.toWellFormed();

/** @param {string} part */
const encode = (part) =>
  encodeURIComponent(part).replace(/[!'()~]|%20/g, (found) =>
    found === "%20" ? "+" : `%${found.charCodeAt(0).toString(16).toUpperCase()}`,
  );

/**
 * Unlike `decodeURIComponent`, this never throws.
 * @param {string} part
 */
const decode = (part) =>
  part.replaceAll("+", " ").replace(/(%[\da-f]{2})+/gi, (run) => {
    return host.decode(
      Uint8Array.from(run.slice(1).split("%"), (hex) => parseInt(hex, 16)),
      false,
    );
  });

/**
 * @param {string} query
 * @returns {[string, string][]}
 */
function parse(query) {
  const pairs = query.replace(/^\?/, "").split("&").filter(Boolean);
  return pairs.map((pair) => {
    const [name, ...value] = pair.split("=");
    return [decode(name), decode(value.join("="))];
  });
}

class URLSearchParams {
  /** @type {[string, string][]} */
  #pairs;

  static {
    reload = (params, query) => void (params.#pairs = parse(query));
  }

  /** @param {any} [init] */
  constructor(init) {
    if (typeof init !== "object" || init === null) {
      this.#pairs = parse(text(init ?? ""));
      return;
    }
    this.#pairs = Array.from(Symbol.iterator in init ? init : Object.entries(init), (/** @type {any} */ pair) => {
      const parts = typeof pair === "object" ? [...pair] : [];
      if (parts.length !== 2) throw new TypeError("Each query pair must be an iterable [name, value] tuple");
      return [text(parts[0]), text(parts[1])];
    });
  }

  /** @param {[string, string][]} pairs */
  #update(pairs) {
    this.#pairs = pairs;
    owners.get(this)?.(this.toString());
  }

  /**
   * @param {unknown} name
   * @param {unknown} [value]
   * @returns {(pair: [string, string]) => boolean}
   */
  #matcher(name, value) {
    const wanted = text(name);
    return (pair) => pair[0] === wanted && (value === undefined || pair[1] === text(value));
  }

  get size() {
    return this.#pairs.length;
  }

  /** @type {(name: unknown, value: unknown) => void} */
  append(name, value) {
    this.#pairs.push([text(name), text(value)]);
    this.#update(this.#pairs);
  }

  /** @type {(name: unknown, value?: unknown) => void} */
  delete(name, value) {
    const matches = this.#matcher(name, value);
    this.#update(this.#pairs.filter((pair) => !matches(pair)));
  }

  /** @param {unknown} name */
  get(name) {
    return this.#pairs.find(this.#matcher(name))?.[1] ?? null;
  }

  /** @param {unknown} name */
  getAll(name) {
    return this.#pairs.filter(this.#matcher(name)).map(([, value]) => value);
  }

  /** @type {(name: unknown, value?: unknown) => boolean} */
  has(name, value) {
    return this.#pairs.some(this.#matcher(name, value));
  }

  /** @type {(name: unknown, value: unknown) => void} */
  set(name, value) {
    const first = this.#pairs.find(this.#matcher(name));
    if (!first) return this.append(name, value);
    first[1] = text(value);
    this.#update(this.#pairs.filter((pair) => pair === first || pair[0] !== first[0]));
  }

  sort() {
    this.#update(this.#pairs.sort(([a], [b]) => Number(a > b) - Number(a < b)));
  }

  *entries() {
    for (let index = 0; index < this.#pairs.length; index++) yield [...this.#pairs[index]];
  }

  keys() {
    return this.entries().map(([name]) => name);
  }

  values() {
    return this.entries().map(([, value]) => value);
  }

  /** @type {(visit: Function, self?: unknown) => void} */
  forEach(visit, self) {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString() {
    return this.#pairs.map(([name, value]) => `${encode(name)}=${encode(value)}`).join("&");
  }
}

class URL {
  /** @type {Record<string, string>} */
  #parts;
  /** @type {URLSearchParams | undefined} */
  #params;

  static {
    for (const part of [...PARTS, "origin"]) {
      Object.defineProperty(URL.prototype, part, {
        get() {
          return /** @type {URL} */ (this).#parts[part];
        },
        set(value) {
          const url = /** @type {URL} */ (this);
          url.#set(part, text(value));
          if (url.#params) reload(url.#params, url.#parts.search);
        },
        enumerable: true,
        configurable: true,
      });
    }
  }

  /**
   * @param {unknown} input
   * @param {unknown} [base]
   */
  constructor(input, base) {
    this.#parts = ask("url.parse", [text(input), base === undefined ? null : text(base)], TypeError);
  }

  /** @type {(input: unknown, base?: unknown) => URL | null} */
  static parse(input, base) {
    try {
      return new URL(input, base);
    } catch {
      return null;
    }
  }

  /** @type {(input: unknown, base?: unknown) => boolean} */
  static canParse(input, base) {
    return URL.parse(input, base) !== null;
  }

  /**
   * @param {string} part
   * @param {string} value
   */
  #set(part, value) {
    this.#parts = ask("url.set", [this.#parts.href, part, value], TypeError);
  }

  get searchParams() {
    if (!this.#params) {
      this.#params = new URLSearchParams(this.#parts.search);
      owners.set(this.#params, (query) => this.#set("search", query));
    }
    return this.#params;
  }

  toString() {
    return this.#parts.href;
  }

  toJSON() {
    return this.#parts.href;
  }
}

define(globalThis, { URL, URLSearchParams });
