// The functions that `guest/src/bindings.rs` provides. Only the prelude's modules can reach them.

/**
 * @typedef {object} Host
 * @property {(id: number, name: string, json: string) => void} call Queues a function call.
 * @property {(id: number, delayMs: number) => void} setTimer
 * @property {(id: number) => void} clearTimer
 * @property {(text: string) => boolean} log Gives whether there is room for more.
 * @property {(kind: number, text: string) => void} finish
 * @property {(collator: number, a: string, b: string) => number} collate
 * @property {(this: string, other: string) => number} localeCompare Leaves all but two plain strings to the next.
 * @property {(general: Function) => void} setLocaleCompare
 * @property {(value: unknown) => boolean} isPlain Whether it is nothing but plain data, not nested deeply.
 * @property {() => number[]} places The line and column of each of the program's innermost frames.
 * @property {(topic: string, question: string) => any} ask Throws a string when the host refuses.
 * @property {(text: string) => { run: Function, probes: string[], readsMatches: boolean, readsStack: boolean }} compile Throws a string for a refused program.
 * @property {(line: number, column: number) => string | undefined} locate
 * @property {(array: unknown[], length: number, compare: Function) => void} sort
 * @property {Record<string, (x: number) => number>} math
 * @property {(length: number) => Uint8Array} randomBytes
 * @property {(text: string) => Uint8Array} encode
 * @property {(utf8: Uint8Array, fatal: boolean) => string} decode
 */

/** @type {Host} */
export const host = Reflect.get(globalThis, "__host");
Reflect.deleteProperty(globalThis, "__host");

const { stringify } = JSON;

/**
 * Asks the host a question that needs no waiting, in JSON.
 * @param {string} topic
 * @param {unknown} question
 * @param {new (message: string) => Error} [Refusal] What to throw if the host refuses.
 * @returns {any}
 */
export const ask = (topic, question, Refusal) => askInJson(topic, stringify(question), Refusal);

/**
 * The same, for loops, where a template makes the JSON faster.
 * @param {string} topic
 * @param {string} question
 * @param {new (message: string) => Error} [Refusal]
 * @returns {any}
 */
export function askInJson(topic, question, Refusal) {
  try {
    return host.ask(topic, question);
  } catch (thrown) {
    throw typeof thrown === "string" ? new (Refusal ?? RangeError)(thrown) : thrown;
  }
}

/**
 * A BigInt as JSON can hold it.
 * @param {bigint} value
 */
export const exact = (value) => (Number.isSafeInteger(Number(value)) ? Number(value) : String(value));

/**
 * Adds members the way that built-ins have them: replaceable, and not enumerable.
 * @param {object} owner
 * @param {Record<string, unknown>} members
 */
export function define(owner, members) {
  for (const [name, value] of Object.entries(members)) {
    Object.defineProperty(owner, name, { value, writable: true, configurable: true, enumerable: false });
  }
}

/** @type {(message: string, name: string) => Error} */
export const domError = (message, name) => new (Reflect.get(globalThis, "DOMException"))(message, name);
