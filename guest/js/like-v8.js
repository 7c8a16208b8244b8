// Where the language leaves a choice and QuickJS makes another than V8, this makes V8's.

import { define, host } from "./host.js";

const nativeSort = Array.prototype.sort;
const nativeToString = Number.prototype.toString;
const nativeHypot = Math.hypot;

define(Array.prototype, {
  /**
   * @this {unknown[]}
   * @param {any} compare
   */
  sort(compare) {
    if (typeof compare !== "function" || !Array.isArray(this)) return nativeSort.call(this, compare);
    // Holes and `undefined` go last, unseen by the comparator.
    const end = this.includes(undefined)
      ? nativeSort.call(this, () => 0).findIndex((it) => it === undefined)
      : this.length;
    host.sort(this, end, compare);
    return this;
  },
  /**
   * @this {unknown[]}
   * @param {any} compare
   */
  toSorted(compare) {
    return Array.from(this).sort(compare);
  },
});

define(Math, {
  ...host.math,
  /**
   * Scaled by the largest, and summed with Kahan's compensation.
   * @param {number[]} values
   */
  hypot(...values) {
    const largest = Math.max(...values.map(Math.abs));
    if (!(largest > 0 && largest < Infinity)) return nativeHypot(...values);
    let [sum, lost] = [0, 0];
    for (const value of values) {
      const term = (value / largest) * (value / largest) - lost;
      [sum, lost] = [sum + term, sum + term - sum - term];
    }
    return Math.sqrt(sum) * largest;
  },
});

define(Number.prototype, {
  /**
   * In another radix, a fraction stops at the first digit that tells it from its neighbours.
   * @this {number}
   * @param {number} [radix]
   */
  toString(radix) {
    const text = nativeToString.call(this, radix);
    if (radix === undefined || Number(radix) === 10 || !text.includes(".")) return text;
    const [base, size] = [Math.trunc(radix), Math.abs(this)];
    const digits = [Math.floor(size)];
    const [bits] = new BigUint64Array(new Float64Array([size]).buffer);
    let precision = Math.max(
      (new Float64Array(new BigUint64Array([bits + 1n]).buffer)[0] - size) / 2,
      Number.MIN_VALUE,
    );
    for (let rest = size - digits[0]; rest >= precision;) {
      precision *= base;
      const digit = Math.floor(rest * base);
      rest = rest * base - digit;
      digits.push(digit);
      if ((rest > 0.5 || (rest === 0.5 && digit % 2 === 1)) && rest + precision > 1) {
        while (++digits[digits.length - 1] === base && digits.length > 1) digits.pop();
        break;
      }
    }
    const [whole, ...fraction] = digits.map((digit) => nativeToString.call(digit, base));
    return `${this < 0 ? "-" : ""}${whole}${fraction.length > 0 ? "." : ""}${fraction.join("")}`;
  },
});

/**
 * Adds what would slow every run, for a program whose text shows that it may be needed.
 * @param {{ readsMatches: boolean, readsStack: boolean }} program
 */
export function addWhatIsMentioned(program) {
  if (program.readsMatches) rememberMatches();
  if (program.readsStack) Object.assign(Error, { prepareStackTrace });
}

/** `RegExp.$1` and its kin. */
function rememberMatches() {
  const exec = RegExp.prototype.exec;
  /** @param {{ input?: string, index?: number } & (string | undefined)[]} match */
  function remember(match) {
    const { input = "", index = 0, 0: lastMatch = "" } = match;
    const [leftContext, rightContext] = [input.slice(0, index), input.slice(index + lastMatch.length)];
    define(RegExp, {
      input,
      lastMatch,
      "$&": lastMatch,
      leftContext,
      rightContext,
      lastParen: match.slice(1).at(-1) ?? "",
    });
    for (let group = 1; group <= 9; group++) define(RegExp, { [`$${group}`]: match[group] ?? "" });
  }
  remember([]);
  define(RegExp.prototype, {
    exec(/** @type {string} */ text) {
      const match = exec.call(this, text);
      if (match) remember(match);
      return match;
    },
  });
}

/**
 * A stack that starts with the error's own message.
 * @param {Error} error
 * @param {any[]} sites
 */
function prepareStackTrace(error, sites) {
  const place = (/** @type {any} */ site) => `${site.getFileName()}:${site.getLineNumber()}:${site.getColumnNumber()}`;
  return [error, ...sites.map((site) => `    at ${site.getFunctionName() ?? "<anonymous>"} (${place(site)})`)].join(
    "\n",
  );
}

/**
 * What a `for await` loop is rewritten to use, since QuickJS does not wait for an iterator that the loop leaves early.
 * The loop iterates `watch(source)`, and then awaits `closing` if that is set.
 */
export function watchLoop() {
  const loop = {
    /** @type {unknown} */
    closing: undefined,
    /** @param {any} source */
    watch(source) {
      if (!source?.[Symbol.asyncIterator]) return source;
      const iterator = source[Symbol.asyncIterator]();
      const watched = { next: () => iterator.next(), return: () => (loop.closing = iterator.return?.()) ?? {} };
      return { [Symbol.asyncIterator]: () => watched };
    },
  };
  return loop;
}
