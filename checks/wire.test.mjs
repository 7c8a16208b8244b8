// Every operation of every public document is called twice, and each request is compared with the document.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { assertAgrees } from "./openapi/agreement.mjs";
import { plan } from "./openapi/calls.mjs";
import { DOCUMENTS, locate, operations } from "./openapi/documents.mjs";
import { temporaryFolder } from "./support/environment.mjs";
import { errand } from "./support/errand.mjs";

const limits = {
  calls_per_run: 10_000,
  writes_per_run: 10_000,
  calls_per_minute: 1_000_000,
  program_bytes: 32 << 20,
  result_chars: 1_000_000,
  answer_ms: 110_000,
  cpu_ms: 60_000,
  memory_mib: 512,
};

async function startRecorder(t) {
  const requests = [];
  const server = http.createServer({ maxHeaderSize: 1 << 20 }, async (request, response) => {
    const { method, url, headers } = request;
    requests.push({ method, url, headers, body: await buffer(request) });
    response.end("{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

/** The calls are made one at a time, so the requests come in their order. A refused call makes none. */
const program = (calls) => `
  const errors = [];
  for (const [name, args] of JSON.parse(${JSON.stringify(JSON.stringify(calls))})) {
    errors.push(await codemode.api[name](args).then(() => null, (error) => error.message));
  }
  return errors;`;

for (const [document, count] of Object.entries(DOCUMENTS)) {
  test(`every request agrees with ${document}`, async (t) => {
    const [file, recorder] = [locate(document), await startRecorder(t)];
    const config = path.join(temporaryFolder(), "tenant.json");
    fs.writeFileSync(config, JSON.stringify({ sources: { api: { openapi: file, base_url: recorder.url } }, limits }));
    const listed = await errand(["functions", "--json", "--config", config]);
    assert.equal(listed.status, 0, listed.stderr);
    const names = new Map(JSON.parse(listed.stdout).map((it) => [`${it.method} ${it.path}`, it.name.slice(4)]));

    const calls = operations(file).flatMap((operation) => {
      const name = names.get(`${operation.method} ${operation.path}`);
      return [false, true].map((full) => ({ operation, name, full, ...plan(operation, document, full) }));
    });
    assert.equal(calls.length, 2 * count);
    const input = program(calls.map(({ name, args }) => [name, args]));
    const ran = await errand(["run", "-", "--allow-writes", "--config", config], { input });
    assert.equal(ran.status, 0, ran.stderr);

    const [errors, faults] = [JSON.parse(ran.stdout), []];
    for (const [index, call] of calls.entries()) {
      try {
        if (errors[index]) throw new Error(errors[index]);
        await assertAgrees(recorder.requests.shift(), call.operation, call);
      } catch (error) {
        faults.push(`${call.name} (${call.full ? "full" : "required only"}): ${error.message.slice(0, 600)}`);
      }
    }
    assert.ok(faults.length === 0, `${faults.length} of ${calls.length} calls:\n${faults.slice(0, 20).join("\n")}`);
    assert.equal(recorder.requests.length, 0);
  });
}
