// The private Postgres lives and dies with Errand.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { temporaryFolder } from "./support/environment.mjs";
import { errand, startDemo, startServe } from "./support/errand.mjs";
import { evaluate } from "./support/mcp.mjs";
import { until } from "./support/process.mjs";

/** Errand answers from memory for 5 s without its database, so only a later answer shows that it has reconnected. */
const UNCONFIRMED_MS = 6000;

function readIfPresent(file) {
  try {
    return fs.readFileSync(file, "utf8");
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return "";
    throw error;
  }
}

const processField = (pid, name) =>
  new RegExp(`^${name}:\\s+(\\S+)`, "m").exec(readIfPresent(`/proc/${pid}/status`))?.[1];

/** An orphan that has ended stays a zombie where the first process reaps nothing, as in many containers. */
const isRunning = (pid) => (processField(pid, "State") ?? "Z") !== "Z";

const recordedPid = (dataDir) => parseInt(readIfPresent(path.join(dataDir, "postgres/postmaster.pid")));

/** The pid of a server's Postgres, once it is certain to be that server's running child. */
function postmaster({ dataDir, child }) {
  const pid = recordedPid(dataDir);
  assert.ok(isRunning(pid));
  assert.equal(Number(processField(pid, "PPid")), child.pid);
  return pid;
}

async function demoFor(t, options) {
  const demo = await startDemo(options);
  t.after(() => demo.child.stop());
  return demo;
}

async function assertServes(demo, token = demo.tokens.manager) {
  assert.ok((await evaluate({ url: demo.mcp_url, token }, "async () => codemode.lookup_me()")).id);
}

for (const [command, start] of Object.entries({ demo: startDemo, serve: startServe })) {
  test(`SIGTERM to \`errand ${command}\` stops Postgres first`, async (t) => {
    const server = await start();
    t.after(() => server.child.stop());
    const pid = postmaster(server);
    const { status, stderr } = await server.child.stop("SIGTERM");
    assert.equal(status, 0, stderr);
    assert.ok(!isRunning(pid));
  });
}

test("after kill -9 of Errand, Postgres stops, and a restart serves the same token", async (t) => {
  const first = await demoFor(t);
  await assertServes(first);
  const pid = postmaster(first);
  await first.child.stop("SIGKILL");
  await until("Postgres to stop", () => !isRunning(pid));

  await assertServes(await demoFor(t, { dataDir: first.dataDir }), first.tokens.manager);
});

test("after kill -9 of Postgres, Errand serves again unaided", async (t) => {
  const demo = await demoFor(t);
  await assertServes(demo);
  const pid = postmaster(demo);
  process.kill(pid, "SIGKILL");
  await sleep(UNCONFIRMED_MS);

  await until("Errand to be ready again", async () => (await fetch(`${demo.origin}/readyz`)).ok);
  await assertServes(demo);
  assert.notEqual(postmaster(demo), pid);
});

// It matters most for root, whose Postgres runs as another user.
test("it works in a folder closed to other users, and leaves it closed", async (t) => {
  const home = temporaryFolder();
  const dataDir = path.join(home, "data");
  fs.mkdirSync(dataDir, { mode: 0o700 });
  await assertServes(await demoFor(t, { dataDir }));
  for (const folder of [home, dataDir]) assert.equal(fs.statSync(folder).mode & 0o077, 0);
});

test("a second Errand on one folder is refused, and the first goes on", async (t) => {
  const demo = await demoFor(t);
  const pid = postmaster(demo);
  const { status, stderr } = await errand(["demo", "--json", "--listen", "127.0.0.1:0", "--data-dir", demo.dataDir]);
  assert.equal(status, 1);
  assert.ok(stderr.includes(`another Errand is using ${demo.dataDir}`), stderr);
  assert.match(stderr, /--data-dir/);

  await assertServes(demo);
  assert.equal(postmaster(demo), pid);
});
