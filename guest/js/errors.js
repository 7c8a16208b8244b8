// The text for an error that ends a run: what went wrong, and where in the text as submitted.

import { adviceFor } from "./globals.js";
import { host } from "./host.js";
import { inspect } from "./inspect.js";

const LONGEST_MESSAGE = 3000;
const MOST_CALLERS = 2;

/** @param {unknown} thrown */
export function describeThrown(thrown) {
  try {
    if (!(thrown instanceof Error)) return clip(typeof thrown === "string" ? thrown : inspect(thrown));
    const where = places(String(thrown.stack));
    const [first, ...rest] = (clip(named(headline(thrown), where[0])) + adviceFor(thrown)).split("\n");
    const inner = thrown instanceof AggregateError ? thrown.errors.slice(0, 3) : [thrown.cause ?? []].flat();
    const causes = inner.map(
      (cause) => `Caused by: ${clip(cause instanceof Error ? headline(cause) : inspect(cause))}`,
    );
    return [first, ...where, ...rest, ...causes].join("\n");
  } catch {
    return "The program threw a value that cannot be shown";
  }
}

/** @param {Error} error */
const headline = (error) => (error.name === "Error" && error.message ? `${error.message}` : String(error));

/**
 * QuickJS does not say what is not a function, but its position is at that name or just inside the call's parentheses.
 * @param {string} message
 * @param {string} [place]
 */
function named(message, place = "") {
  if (message !== "TypeError: not a function") return message;
  const [, line = "", caret = ""] = place.split("\n");
  const before = /[\w$.?]*\(?$/.exec(line.slice(0, caret.length - 1))?.[0] ?? "";
  const callee = before.endsWith("(") ? before.slice(0, -1) : before + /[\w$]*/.exec(line.slice(caret.length - 1));
  if (!callee) return message;
  const advice = "If it is on a reply, await the call, and check its declaration: a list is often under a key";
  return `TypeError: ${callee} is not a function${callee.includes(".") ? `. ${advice}` : ""}`;
}

/** @param {string} text */
const clip = (text) => (text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE)}…` : text);

/**
 * The innermost place in the program with its source line, then the lines that called it.
 * @param {string} stack
 */
function places(stack) {
  const frames = [...stack.matchAll(/\bprogram:(\d+):(\d+)/g)];
  const [inner, ...outer] = new Set(frames.map(([, line, column]) => host.locate(Number(line), Number(column))));
  if (!inner) return [];
  return [`at ${inner}`, ...outer.slice(0, MOST_CALLERS).map((place) => `called from ${place?.split(":")[0]}`)];
}
