// The benchmark checks every answer, so a short run shows correctness under load. Its timings are not judged.

import assert from "node:assert/strict";
import { test } from "node:test";

import { repository, requiredPath } from "./support/environment.mjs";
import { run } from "./support/process.mjs";

const WIDE = ["csv-report", "clean-text", "pay-slips", "pivot", "many-pages"];
const PROGRAMS = ["trivial", "one-call", "launch-review", "chain", "fan-out", "big-join", ...WIDE];

test("Errand and the peer answer the benchmark's programs correctly", async () => {
  const options = ["--programs", PROGRAMS.join(","), "--seconds", "1", "--warmup-seconds", "0.5"];
  const args = ["bench/compare.mjs", requiredPath("ERRAND"), ...options];
  const { status, stdout, stderr } = await run(process.execPath, args, { cwd: repository, timeoutMs: 600_000 });
  assert.equal(status, 0, stdout + stderr);
  assert.deepEqual(Object.keys(JSON.parse(stdout)), PROGRAMS);
});
