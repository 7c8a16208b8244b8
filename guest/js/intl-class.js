// What the constructors of `Intl` have in common.

import { define } from "./host.js";
import { open } from "./intl.js";

/**
 * Adds a constructor to `Intl`, with `resolvedOptions` and `supportedLocalesOf`.
 * @param {string} name
 * @param {object} shape
 * @param {Record<string, (id: number, ...values: any[]) => unknown>} [shape.methods] Each is given the formatter's id.
 * @param {Record<string, (id: number) => Function>} [shape.bound] Makers of methods that work apart from their object.
 * @param {string[]} [shape.lacking] Methods that V8 has and we do not.
 * @param {boolean} [shape.callable] Whether it works without `new`.
 * @param {(options: any) => void} [shape.check] Throws for options that V8 refuses with a TypeError.
 * @param {(locales: unknown, options: any) => { id: number, resolved: object }} [shape.make] Opens it at the host.
 * @param {string} [shape.supported] The topic that says which locales it has.
 */
export function defineFormatter(
  name,
  {
    methods = {},
    bound = {},
    lacking = [],
    callable = false,
    check,
    make = (locales, options) => open(`intl.${name}`, locales, options),
    supported = "intl.supported",
  },
) {
  /** @type {WeakMap<object, { id: number, resolved: object, bound: Record<string, Function> }>} */
  const states = new WeakMap();

  /** @param {object} formatter */
  function stateOf(formatter) {
    const state = states.get(formatter);
    if (!state) throw new TypeError(`A method of Intl.${name} was called on an incompatible receiver`);
    return state;
  }

  /**
   * @param {unknown} [locales]
   * @param {unknown} [options]
   */
  function Formatter(locales = undefined, options = undefined) {
    if (!new.target && !callable) throw new TypeError(`Constructor Intl.${name} requires 'new'`);
    check?.(options);
    const formatter = Object.create((new.target ?? Formatter).prototype);
    states.set(formatter, { ...make(locales, options), bound: {} });
    return formatter;
  }

  const { prototype } = Formatter;
  Object.defineProperty(Formatter, "name", { value: name });
  Object.defineProperty(prototype, Symbol.toStringTag, { value: `Intl.${name}`, configurable: true });
  define(Formatter, { supportedLocalesOf: (/** @type {unknown} */ tags) => [...open(supported, tags, {})] });
  define(prototype, {
    resolvedOptions() {
      return JSON.parse(JSON.stringify(stateOf(this).resolved));
    },
  });
  for (const [key, method] of Object.entries(methods)) {
    define(prototype, {
      [key](/** @type {unknown[]} */ ...values) {
        return method(stateOf(this).id, ...values);
      },
    });
  }
  for (const [key, bind] of Object.entries(bound)) {
    Object.defineProperty(prototype, key, {
      configurable: true,
      get() {
        const state = stateOf(this);
        return (state.bound[key] ??= bind(state.id));
      },
    });
  }
  for (const key of lacking) define(prototype, { [key]: refusal(`Intl.${name}.prototype.${key}`) });
  define(Intl, { [name]: Formatter });
}

/**
 * Gives a function that throws, with or without `new`.
 * @param {string} name
 */
export function refusal(name) {
  return function () {
    throw new RangeError(`${name} is not supported`);
  };
}
