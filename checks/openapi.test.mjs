// Twelve public OpenAPI documents import as they are.

import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { DOCUMENTS, locate } from "./openapi/documents.mjs";
import { errand } from "./support/errand.mjs";
import { freeAddress } from "./support/network.mjs";

const OPERATIONS = 5157;
const MOST_SKIPPED = 0.005;

async function functions(location) {
  const base = `http://${await freeAddress()}`;
  const { status, stdout, stderr } = await errand(["functions", "--json", "--openapi", location, "--base-url", base]);
  assert.equal(status, 0, stderr);
  return { listed: JSON.parse(stdout), warnings: stderr.split("\n").filter(Boolean) };
}

test("every operation becomes a function, or is skipped with a reason", async (t) => {
  let [imported, skipped] = [0, 0];
  for (const [document, count] of Object.entries(DOCUMENTS)) {
    await t.test(document, async (t) => {
      const { listed, warnings } = await functions(locate(document));
      for (const warning of warnings) t.diagnostic(warning);
      const reasons = warnings.filter((it) => /skipped \S+ .+: \S/.test(it));
      assert.deepEqual(warnings, reasons, "a file or a reference was not read");
      assert.equal(listed.length + reasons.length, count);
      assert.equal(new Set(listed.map((it) => it.name)).size, listed.length);
      for (const { name, method, write } of listed) {
        assert.match(name, /^[A-Za-z_]\w{0,99}$/);
        assert.doesNotMatch(name, /[0-9a-f]{16}|^com_/);
        assert.equal(write, !["GET", "HEAD"].includes(method), name);
      }
      imported += listed.length;
      skipped += reasons.length;
    });
  }
  t.diagnostic(`${imported} imported, ${skipped} skipped`);
  assert.equal(imported + skipped, OPERATIONS);
  assert.ok(skipped <= OPERATIONS * MOST_SKIPPED);
});

test("a folder imports as its root document does", async () => {
  const root = locate("digitalocean-multifile.tar.gz");
  const expected = await functions(root);
  for (const folder of ["..", "../.."]) assert.deepEqual(await functions(path.resolve(root, folder)), expected);
});
