// The fault drills, at a small size. Their targets for speed and memory growth are reported, and not judged.

import assert from "node:assert/strict";
import path from "node:path";
import { describe, test } from "node:test";

import { repository, requiredPath } from "./support/environment.mjs";
import { run } from "./support/process.mjs";

/** Longer than a drill's own bound, so that it always gets to clean up. */
const timeoutMs = 6 * 60_000;

const drills = (args) => run(process.execPath, [path.join(repository, "drills/run.mjs"), ...args], { timeoutMs });

// The soak spends most of its time waiting for idle connections to close, so the others run beside it.
describe("the drills", { concurrency: 2 }, () => {
  for (const name of ["soak", "replicas", "outage", "flood", "quota", "restore", "upgrade"]) {
    test(name, async (t) => {
      const size = ["--runs", "3000", "--samples", "200", "--minutes", "5"];
      const { status, stdout, stderr } = await drills([requiredPath("ERRAND"), name, ...size, "--ignore-targets"]);
      t.diagnostic(stdout.trim());
      assert.equal(status, 0, stdout + stderr);
      const { drill, failed } = JSON.parse(stdout);
      assert.deepEqual({ drill, failed }, { drill: name, failed: [] });
    });
  }

  test("a server that does not start fails its drill", async () => {
    const { status, stdout } = await drills(["/bin/false", "restore"]);
    assert.equal(status, 1);
    assert.match(JSON.parse(stdout).failed[0], /ended before it was ready/);
  });
});
