// Timers. The host keeps the time, and wakes the guest with an event.

import { define, host } from "./host.js";

/** @type {Map<number, { callback: Function, args: unknown[], every?: number }>} */
const timers = new Map();
let lastId = 0;

export const timersPending = () => timers.size > 0;

/**
 * @param {unknown} callback
 * @param {number} delayMs
 * @param {unknown[]} args
 * @param {boolean} [repeats]
 */
function set(callback, delayMs, args, repeats) {
  if (typeof callback !== "function") throw new TypeError("A timer's callback must be a function");
  timers.set(++lastId, { callback, args, every: repeats ? delayMs : undefined });
  host.setTimer(lastId, delayMs);
  return lastId;
}

/**
 * As in Node, a delay that is out of range or no number is one millisecond.
 * @param {unknown} ms
 */
const delay = (ms) => (Number(ms) >= 1 && Number(ms) < 2 ** 31 ? Math.trunc(Number(ms)) : 1);

/** @param {unknown} id */
function clear(id) {
  if (timers.delete(Number(id))) host.clearTimer(Number(id));
}

/** @param {number} id */
export function timer(id) {
  // It may have been cleared by an earlier event of the same batch.
  const due = timers.get(id);
  if (!due) return;
  if (due.every === undefined) timers.delete(id);
  else host.setTimer(id, due.every);
  due.callback(...due.args);
}

/** @type {(callback: unknown, ms: unknown, ...args: unknown[]) => number} */
const setTimeout = (callback, ms, ...args) => set(callback, delay(ms), args);
/** @type {typeof setTimeout} */
const setInterval = (callback, ms, ...args) => set(callback, delay(ms), args, true);
/** @type {(callback: unknown, ...args: unknown[]) => number} */
const setImmediate = (callback, ...args) => set(callback, 0, args);

define(globalThis, {
  setTimeout,
  setInterval,
  setImmediate,
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
});
