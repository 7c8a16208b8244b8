// An API that keeps notes, and misbehaves as each note asks.

import { createHash } from "node:crypto";
import { EventEmitter } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { temporaryFolder } from "./environment.mjs";
import { listen } from "./network.mjs";

/** @typedef {"ok" | "refuse" | "hang" | "drop" | "fail"} Mode */
/** @typedef {{ id: string, mode?: Mode, ms?: number, risky?: boolean }} Note */

/**
 * The last 12 characters of the idempotency key of a run's write.
 * @param {string} run
 * @param {number} number
 */
export const keyOf = (run, number) =>
  createHash("sha256")
    .update(JSON.stringify([run, number]))
    .digest("hex")
    .slice(20, 32);

/**
 * `seen` has every write that arrived, and `arrivals` emits its id. All but those that ask to be refused count as applied.
 * @param {{ after(cleanUp: () => unknown): void }} t
 */
export async function startNotes(t) {
  /** @type {(Note & { key: unknown })[]} */
  const seen = [];
  const arrivals = new EventEmitter();
  const server = http.createServer(async (request, response) => {
    const note = /** @type {Note | undefined} */ (await json(request).catch(() => undefined));
    if (!note) return;
    seen.push({ ...note, key: request.headers["idempotency-key"] });
    arrivals.emit(note.id);
    await sleep(note.ms ?? 0);
    if (note.mode === "drop") response.destroy();
    else if (note.mode !== "hang") {
      const status = { ok: 200, refuse: 422, fail: 500 }[note.mode ?? "ok"];
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ id: note.id }));
    }
  });
  const base_url = `http://${await listen(server)}`;
  t.after(() => server.close().closeAllConnections());

  const text = { type: "string" };
  const properties = { id: text, mode: text, ms: { type: "integer" }, risky: { type: "boolean" } };
  const requestBody = { content: { "application/json": { schema: { type: "object", properties } } } };
  const post = { operationId: "save", summary: "Save a note", requestBody, responses: { 200: { description: "" } } };
  const openapi = path.join(temporaryFolder(), "notes.json");
  const info = { title: "Notes", version: "1" };
  fs.writeFileSync(openapi, JSON.stringify({ openapi: "3.1.0", info, paths: { "/notes": { post } } }));

  const notes = { openapi, base_url, flat: true, timeout_ms: 1000, idempotency_header: "Idempotency-Key" };
  const grants = [{ functions: ["notes.*"], write: true, approval: { when: "has(args.risky)", by: "self" } }];
  return {
    seen,
    arrivals,
    tenant: { tenant: "acme", sources: { notes }, roles: { all: { members: { when: "true" }, grants } } },
  };
}
