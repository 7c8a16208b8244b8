// The two programs in Rippling's article on its MCP server. They are not ours, so they are read from the article.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";

import { requiredPath } from "./support/environment.mjs";
import { startDemo } from "./support/errand.mjs";
import { evaluate } from "./support/mcp.mjs";

const article = fs.readFileSync(path.join(requiredPath("SHARED"), "background/000_6efc8c5ce48fe8c3.txt"), "utf8");
const programs = article.match(/^async \(\) => \{$.*?^\}$/gms) ?? [];
assert.equal(programs.length, 2, "the article should hold two programs");
const [launchReview, teamTenure] = programs;

let demo;
before(async () => (demo = await startDemo()));
after(() => demo?.child.stop());

const asManager = (program) => evaluate({ url: demo.mcp_url, token: demo.tokens.manager }, program);

function assertReview(review) {
  assert.equal(review.team_size, 10);
  assert.equal(review.upcoming_launches, 37);
  assert.equal(review.owners_out_today, 1);
  assert.equal(review.launches_needing_attention, 5);
  assert.equal(review.attention_needed.length, 5);
}

test("the launch review runs unchanged", async () => assertReview(await asManager(launchReview)));

test("the launch review makes 22 function calls in its one MCP call", async () => {
  const { review, calls } = await asManager(`async () => {
    const calls = {};
    const counting = new Proxy(codemode, {
      get: (functions, name) => (args) => {
        calls[name] = (calls[name] ?? 0) + 1;
        return functions[name](args);
      },
    });
    const program = ((codemode) => ${launchReview})(counting);
    return { review: await program(), calls };
  }`);
  assertReview(review);
  assert.deepEqual(calls, { lookup_me: 1, lookup_direct_reports: 1, list_custom_records: 10, lookup_absence: 10 });
});

test("the team's tenure runs unchanged", async () => {
  const { tenures, average_tenure_years: years } = await asManager(teamTenure);
  const names = tenures.map(({ name }) => name);
  assert.deepEqual(names, ["Tammy Smith"]);
  assert.ok(Math.abs(years - 7.25) <= 0.01, `${years} years`);
});
