// The handlers that `guest/src/lib.rs` calls for the host's events, and the end of a run.

import { callsPending, codemode, forgetNames, importModule } from "./codemode.js";
import "./clone.js";
import "./console.js";
import "./date-format.js";
import "./intl-values.js";
import "./encoding.js";
import { describeThrown } from "./errors.js";
import { ask, host } from "./host.js";
import { addWhatIsMentioned, watchLoop } from "./like-v8.js";
import { render } from "./result.js";
import { timersPending } from "./timers.js";
import "./url.js";

export { failure, headers, reply } from "./codemode.js";
export { timer } from "./timers.js";

/** The kinds of `host.finish`. Notices come first; any other kind ends the run. */
const [RESULT, NOTHING, ERROR, NOTICE] = [0, 1, 2, 3];
const MOST_REJECTIONS_SHOWN = 3;

/** @type {{ kind: number, text: string, notices: string[] } | undefined} */
let outcome;

/** @type {Map<unknown, unknown>} Rejected promises that have no handler yet, with their reasons. */
const unhandled = new Map();

/**
 * @param {number} resultLimit
 * @param {string} text
 */
export function start(resultLimit, text) {
  let compiled;
  try {
    compiled = host.compile(text);
  } catch (thrown) {
    const report = typeof thrown === "string" ? thrown : `${describeThrown(thrown)}\nNothing was run.`;
    outcome = { kind: ERROR, text: report, notices: [] };
    return;
  }
  addWhatIsMentioned(compiled);
  forgetNames(compiled.probes.filter((name) => !ask("exists", name)));
  run(compiled.run, resultLimit).catch(uncaught);
}

/**
 * @param {Function} program
 * @param {number} resultLimit
 */
async function run(program, resultLimit) {
  let value = await program(importModule, async (/** @type {string} */ path) => importModule(path), watchLoop);
  if (typeof value === "function") value = await value(codemode);
  const rendered = value === undefined ? undefined : await render(value, resultLimit);
  // The host reports calls that are left pending, but these will have ended by then.
  const notices = callsPending() ? ["The program ended while calls were still pending. Is an `await` missing?"] : [];
  outcome ??= rendered ? { kind: RESULT, ...rendered } : { kind: NOTHING, text: "", notices };
}

/** @param {unknown} thrown */
export function uncaught(thrown) {
  if (outcome?.kind !== ERROR) outcome = { kind: ERROR, text: describeThrown(thrown), notices: [] };
}

/**
 * @param {unknown} promise
 * @param {unknown} reason
 * @param {boolean} handled
 */
export function rejection(promise, reason, handled) {
  if (handled) unhandled.delete(promise);
  else unhandled.set(promise, reason);
}

/** Called after each batch of events, once no microtask is left. */
export function idle() {
  const waiting = callsPending() || timersPending();
  const lost = [...(outcome?.kind === RESULT || !waiting || outcome?.kind === ERROR ? unhandled.values() : [])];
  // With no result to show, a rejection that nobody handled is the answer, as it would be in Node.
  if (!waiting && lost.length > 0 && (outcome?.kind ?? NOTHING) === NOTHING) uncaught(lost.shift());
  // A program that returns nothing is a script whose work may lie in callbacks, so those get to run.
  if (!outcome || (outcome.kind === NOTHING && waiting)) return;

  for (const notice of outcome.notices) host.finish(NOTICE, notice);
  for (const reason of lost.slice(0, MOST_REJECTIONS_SHOWN)) {
    host.finish(NOTICE, `A promise was rejected and nothing handled it: ${describeThrown(reason)}`);
  }
  if (lost.length > MOST_REJECTIONS_SHOWN) {
    host.finish(NOTICE, `${lost.length - MOST_REJECTIONS_SHOWN} more rejections were not handled.`);
  }
  host.finish(outcome.kind, outcome.text);
}
