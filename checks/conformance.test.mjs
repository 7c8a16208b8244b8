// The official conformance scenarios that mean something for a server without the suite's fixture tools.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";

import { repository, temporaryFolder } from "./support/environment.mjs";
import { startServe } from "./support/errand.mjs";
import { NEW_REVISION, OLD_REVISION } from "./support/mcp.mjs";
import { freeAddress, startTokenProxy } from "./support/network.mjs";
import { run } from "./support/process.mjs";

const SCENARIOS = {
  "server-initialize": ["2025-06-18", OLD_REVISION],
  ping: ["2025-06-18", OLD_REVISION],
  "tools-list": ["2025-06-18", OLD_REVISION, NEW_REVISION],
  "resources-list": ["2025-06-18", OLD_REVISION, NEW_REVISION],
  "dns-rebinding-protection": [OLD_REVISION, NEW_REVISION],
  "http-header-validation": [NEW_REVISION],
  // On the old revision it tests nothing unless the server keeps sessions.
  "server-sse-multiple-streams": [NEW_REVISION],
  "server-stateless": [NEW_REVISION],
  caching: [NEW_REVISION],
};

/** Every check that does not pass. The match is exact, so one that starts to pass must leave this list. */
const EXPECTED = {
  "server-stateless": {
    // These call the fixture tools.
    "sep-2575-server-rejects-undeclared-capability": "FAILURE",
    "sep-2575-missing-capability-http-400": "FAILURE",
    "sep-2575-http-server-no-independent-requests-on-stream": "FAILURE",
    "sep-2575-server-no-log-without-loglevel": "FAILURE",
    // Errand offers no subscriptions.
    "sep-2575-server-sends-subscription-ack": "SKIPPED",
    "sep-2575-server-tags-subscription-id": "SKIPPED",
    "sep-2575-server-honors-notification-filter": "SKIPPED",
    "sep-2575-server-sends-prompts-list-changed-on-subscription": "SKIPPED",
    "sep-2575-server-sends-tools-list-changed-on-subscription": "SKIPPED",
  },
  caching: {
    // Errand has no prompts.
    "sep-2549-prompts-list-caching-hints": "FAILURE",
  },
};

let proxy, server;

// The suite expects the Origin of the URL that it calls to be accepted, so the proxy must be Errand's public URL, as
// behind any reverse proxy. The demo has no such setting; the benchmark's tenant serves instead.
before(async () => {
  const signed = await run(process.execPath, ["bench/token.mjs"], { cwd: repository });
  assert.equal(signed.status, 0, signed.stderr);
  const listen = await freeAddress();
  proxy = await startTokenProxy({ origin: `http://${listen}`, token: signed.stdout.trim() });
  const args = ["--public-url", proxy.origin, "--apply", "bench/tenant.yaml", "--allow-private", "127.0.0.0/8"];
  server = await startServe(args, { listen, cwd: repository, env: { BACKEND_TOKEN: "unused" } });
});

after(async () => {
  proxy?.stop();
  await server?.child.stop();
});

async function runScenario(scenario, revision) {
  const output = temporaryFolder();
  const suite = path.join(repository, "node_modules/.bin/conformance");
  const args = ["--url", `${proxy.origin}/t/bench/mcp`, "--scenario", scenario, "--spec-version", revision];
  const { stdout, stderr } = await run(process.execPath, [suite, "server", ...args, "--output-dir", output]);
  const [results] = fs.readdirSync(output);
  assert.ok(results, stdout + stderr);
  return JSON.parse(fs.readFileSync(path.join(output, results, "checks.json"), "utf8"));
}

for (const [scenario, revisions] of Object.entries(SCENARIOS)) {
  for (const revision of revisions) {
    test(`${scenario} on ${revision}`, async () => {
      const checks = await runScenario(scenario, revision);
      const others = checks.filter(({ status }) => status !== "SUCCESS" && status !== "INFO");
      const statuses = Object.fromEntries(others.map(({ id, status }) => [id, status]));
      assert.deepEqual(statuses, EXPECTED[scenario] ?? {}, JSON.stringify(others, null, 2));
      assert.ok(checks.filter(({ status }) => status === "SUCCESS").length > 0, "nothing was checked");
    });
  }
}
