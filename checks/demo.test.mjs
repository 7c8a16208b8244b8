// The least that a binary must do. .ci/install-check runs this against each installed one.

import assert from "node:assert/strict";
import { test } from "node:test";

import { errand, startDemo } from "./support/errand.mjs";
import { evaluate } from "./support/mcp.mjs";

test("the demo answers a program for each of its users", async (t) => {
  const { mcp_url: url, tokens, child } = await startDemo();
  t.after(() => child.stop());

  const ids = new Set();
  for (const user of ["employee", "manager", "hr_admin"]) {
    const { id } = await evaluate({ url, token: tokens[user] }, "async () => codemode.lookup_me()");
    assert.ok(id);
    ids.add(id);
  }
  assert.equal(ids.size, 3);
});

test("`errand run` answers a program with no server", async () => {
  const { status, stdout, stderr } = await errand(["run", "-"], { input: "async () => 6 * 7" });
  assert.equal(status, 0, stderr);
  assert.equal(stdout.trim(), "42");
});
