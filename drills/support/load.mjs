// Clients. None sends a request twice.

import { setTimeout as sleep } from "node:timers/promises";
import { post } from "../../checks/support/mcp.mjs";

/** @import { Scope } from "./scope.mjs" */
/** @import { Service } from "./service.mjs" */
/** @typedef {{ tenant: string, issuer: string, subject: string, token: string }} User */

/**
 * @typedef {object} Answer
 * @property {string} id Also in the program's text, and so in its audit row.
 * @property {number} began
 * @property {number} ended
 * @property {number} status Of HTTP, or 0 if no whole answer came.
 * @property {boolean} ok Whether the run succeeded.
 * @property {string} text The first block, or else what went wrong.
 * @property {number} retryAfter In seconds, or 0.
 */

let lastRun = 0;

/** @typedef {(id: string) => string} Program */
/** @type {Program} */
export const read = () => "return (await codemode.lookup_me()).id;";
/** @type {(note?: object) => Program} */
export const write = (note) => (id) => `return await codemode.save(${JSON.stringify({ id, ...note })});`;

/**
 * Calls the `code` tool once.
 * @param {{ origin: string }} at
 * @param {User} user
 * @param {Program | { resume: string }} program
 * @param {{ signal?: AbortSignal, keepAlive?: boolean }} [options]
 * @returns {Promise<Answer>}
 */
export async function send({ origin }, { tenant, token }, program, { signal, keepAlive = true } = {}) {
  const id = `run-${++lastRun}`;
  const args = typeof program === "function" ? { code: `// ${id}\n${program(id)}` } : program;
  const extraHeaders = { "x-run": id, ...(!keepAlive && { connection: "close" }) };
  const message = { id: 1, method: "tools/call", params: { name: "code", arguments: args } };
  const began = performance.now();
  try {
    const response = await post({ url: `${origin}/t/${tenant}/mcp`, token, signal, extraHeaders }, message);
    const body = await response.text();
    const ended = performance.now();
    const result = response.ok ? JSON.parse(body).result : undefined;
    const [ok, text] = result ? [!result.isError, result.content[0].text] : [false, body];
    return {
      id,
      began,
      ended,
      status: response.status,
      ok,
      text,
      retryAfter: Number(response.headers.get("retry-after")),
    };
  } catch (error) {
    const text = String(/** @type {Error} */ (error).cause ?? error);
    return { id, began, ended: performance.now(), status: 0, ok: false, text, retryAfter: 0 };
  }
}

/**
 * Each client does its job again and again. The function that this gives stops them, and waits for their answers.
 * @param {Scope} scope
 * @param {number} clients
 * @param {(client: number) => Promise<Answer>} job
 */
export function startLoad(scope, clients, job, pauseMs = 20) {
  /** @type {Answer[]} */
  const answers = [];
  let isStopped = false;
  const done = together(clients, async (client) => {
    while (!isStopped && !scope.signal.aborted) {
      answers.push(await job(client));
      await sleep(pauseMs);
    }
  });
  return async () => {
    isStopped = true;
    await done;
    return answers;
  };
}

/**
 * @template T
 * @param {number} count
 * @param {(number: number) => Promise<T>} job
 */
export const together = (count, job) => Promise.all(Array.from({ length: count }, (_, number) => job(number)));

/**
 * Approves the write of a paused run, and resumes it.
 * @param {Service} service
 * @param {{ origin: string }} at
 * @param {User} user
 * @param {Answer} paused
 */
export async function approveAndResume(service, at, user, paused) {
  const { handle, url } = JSON.parse(paused.text);
  const route = `/tenants/${user.tenant}/approvals/${url.split("/").at(-1)}`;
  /** @type {{ writes: { number: number }[] }} */
  const { writes } = await service.admin(at, `GET ${route}`);
  await service.admin(at, `POST ${route}`, { approve: writes.map((it) => it.number) });
  return send(at, user, { resume: handle });
}

/**
 * Counts answers by their status and first words.
 * @param {Answer[]} answers
 */
export function tally(answers) {
  const words = (/** @type {string} */ text) => text.replace(/\d+/g, "N").replace(/\s+/g, " ").slice(0, 90);
  const kinds = Map.groupBy(answers, (it) => (it.ok ? "ok" : `${it.status} ${words(it.text)}`));
  return Object.fromEntries(kinds.entries().map(([kind, all]) => [kind, all.length]));
}
