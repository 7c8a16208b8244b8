// The remaining globals that models assume: `crypto` and `performance`, and stand-ins for those that a sandbox cannot have.

import { define, domError, host } from "./host.js";

const MOST_RANDOM_BYTES = 65536;

/** @param {ArrayBufferView} view */
function getRandomValues(view) {
  if (!ArrayBuffer.isView(view) || !/Int|Uint/.test(view.constructor.name)) {
    throw domError("getRandomValues fills an integer typed array", "TypeMismatchError");
  }
  if (view.byteLength > MOST_RANDOM_BYTES)
    throw domError(`getRandomValues fills at most ${MOST_RANDOM_BYTES} bytes`, "QuotaExceededError");
  new Uint8Array(view.buffer, view.byteOffset, view.byteLength).set(host.randomBytes(view.byteLength));
  return view;
}

function randomUUID() {
  const bytes = host.randomBytes(16);
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** @type {number | undefined} */
let firstReading;
const now = () => Date.now() - (firstReading ??= Date.now());

define(globalThis, { crypto: { getRandomValues, randomUUID }, performance: { now } });

const NO_NETWORK = "A program has no network. Call the functions under `codemode` instead";
const NO_MODULES = "There are no Node or npm modules. Use standard JavaScript and the functions under `codemode`";

/** @type {Record<string, string>} */
const ADVICE = {
  fetch: NO_NETWORK,
  XMLHttpRequest: NO_NETWORK,
  WebSocket: NO_NETWORK,
  axios: NO_NETWORK,
  require: NO_MODULES,
  _: NO_MODULES,
  moment: "Use Date and Intl.DateTimeFormat",
  Temporal: "Use Date and Intl.DateTimeFormat",
  process: "There is no environment, and no credential is needed: `codemode` adds it. `return` the result",
  Buffer: "Use TextEncoder and TextDecoder, with btoa and atob for base64",
};

/**
 * What to use in place of a global that is not defined. These stay undefined, so that `typeof fetch` tells the truth.
 * @param {Error} error
 */
export function adviceFor(error) {
  if (/^too many (arguments|function call)/.test(error.message))
    return ". Use concat or reduce, not `...`, on a long array.";
  const name = error instanceof ReferenceError && /^(\S+) is not defined$/.exec(error.message)?.[1];
  return name && Object.hasOwn(ADVICE, name) ? `. ${ADVICE[name]}.` : "";
}
