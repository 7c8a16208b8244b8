// `TextEncoder` and `TextDecoder`. The host decodes whatever is not UTF-8.

import { ask, define, host } from "./host.js";

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return host.encode(`${text}`.toWellFormed());
  }

  /**
   * @param {string} text
   * @param {Uint8Array} target
   */
  encodeInto(text, target) {
    const bytes = this.encode(text);
    const fitting = bytes.subarray(0, target.length);
    const whole = fitting.subarray(0, wholeLength(fitting));
    target.set(whole);
    return { read: host.decode(whole, false).length, written: whole.length };
  }
}

/**
 * The length of `bytes` without a character that is cut off at its end.
 * @param {Uint8Array} bytes
 */
function wholeLength(bytes) {
  for (let back = 1; back <= 3 && back <= bytes.length; back++) {
    const byte = bytes[bytes.length - back];
    if (byte >> 6 === 2) continue;
    const needs = Math.clz32(~byte << 24);
    return needs > back && needs <= 4 ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}

class TextDecoder {
  #unfinished = new Uint8Array();
  #atStart = true;

  /**
   * @param {string} [label]
   * @param {{ fatal?: boolean, ignoreBOM?: boolean }} [options]
   */
  constructor(label = "utf-8", options = {}) {
    /** @type {string} */
    this.encoding = label === "utf-8" ? label : ask("text.encoding", `${label}`);
    this.fatal = Boolean(options.fatal);
    this.ignoreBOM = Boolean(options.ignoreBOM);
  }

  /**
   * @param {ArrayBuffer | ArrayBufferView} [input]
   * @param {{ stream?: boolean }} [options]
   */
  decode(input = new ArrayBuffer(0), options = {}) {
    if (!ArrayBuffer.isView(input) && !(input instanceof ArrayBuffer)) {
      throw new TypeError("TextDecoder decodes an ArrayBuffer or a typed array");
    }
    const given = ArrayBuffer.isView(input)
      ? new Uint8Array(input.buffer, input.byteOffset, input.byteLength)
      : new Uint8Array(input);
    if (this.encoding !== "utf-8") {
      if (options.stream) throw new RangeError("`stream` is supported only for UTF-8");
      return ask("text.decode", [this.encoding, [...given], this.fatal, this.ignoreBOM], TypeError);
    }
    const bytes = new Uint8Array(this.#unfinished.length + given.length);
    bytes.set(this.#unfinished);
    bytes.set(given, this.#unfinished.length);

    const length = options.stream ? wholeLength(bytes) : bytes.length;
    this.#unfinished = bytes.slice(length);
    const text = host.decode(bytes.subarray(0, length), this.fatal);
    const dropsMark = this.#atStart && !this.ignoreBOM && text.startsWith("\ufeff");
    this.#atStart = !options.stream || (this.#atStart && length === 0);
    return dropsMark ? text.slice(1) : text;
  }
}

define(globalThis, { TextEncoder, TextDecoder });
