// What an agent reads when all twelve public documents are granted at once, and what that costs in tokens.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { getEncoding } from "js-tiktoken";
import { DOCUMENTS, locate } from "./openapi/documents.mjs";
import { repository, temporaryFolder } from "./support/environment.mjs";
import { errand, startDemo, startServe } from "./support/errand.mjs";
import { evaluate, NEW_REVISION, OLD_REVISION, request } from "./support/mcp.mjs";
import { freeAddress } from "./support/network.mjs";
import { run } from "./support/process.mjs";

/** Ranking is measured in `search/`. These only have to reach each source, and its largest types. */
const QUERIES = {
  rippling: ["list employees", "leave requests", "create a group"],
  gusto: ["update a payroll", "create an employee", "company benefits"],
  bamboohr: ["request time off", "employee directory", "update a goal"],
  xero: ["create a pay run", "update an employee", "timesheets"],
  slack: ["post a message", "channel history", "upload a file"],
  jira: ["create an issue", "search issues", "workflow scheme"],
  stripe: ["create a checkout session", "update a payment intent", "create an account"],
  github: ["create a pull request", "update a repository", "create a ruleset"],
  kubernetes: ["create a deployment", "list pods", "replace a custom resource definition"],
  gitea: ["create a release", "merge a pull request", "edit a repository"],
  librefang: ["list agents", "send a message", "run a workflow"],
  digitalocean: ["create an app", "create a droplet", "list databases"],
};
const MOST_SEARCH_TOKENS = 4000;

const encoding = getEncoding("o200k_base");
const tokens = (text) => encoding.encode(text).length;
const sourceOf = (document) => /^[a-z]+/.exec(document)[0];

let endpoint, server, sources;

before(async () => {
  const signed = await run(process.execPath, ["bench/token.mjs"], { cwd: repository });
  assert.equal(signed.status, 0, signed.stderr);
  const base_url = `http://${await freeAddress()}`;
  sources = Object.fromEntries(Object.keys(DOCUMENTS).map((it) => [sourceOf(it), { openapi: locate(it), base_url }]));
  const tenant = {
    tenant: "acme",
    issuers: [{ issuer: "https://issuer.example", audience: "bench", jwks_file: `${repository}/bench/.run/jwks.json` }],
    sources,
    roles: { all: { members: { when: "true" }, grants: [{ functions: ["*"], write: true }] } },
  };
  const config = path.join(temporaryFolder(), "tenant.json");
  fs.writeFileSync(config, JSON.stringify(tenant));
  server = await startServe(["--apply", config, "--allow-private", "127.0.0.0/8"]);
  endpoint = { url: `${server.origin}/t/acme/mcp`, token: signed.stdout.trim() };
});

after(() => server?.child.stop());

async function search(args) {
  const { content, isError } = await request(endpoint, "tools/call", { name: "search", arguments: args });
  assert.ok(!isError, content[0].text);
  return content.map((block) => block.text).join("\n");
}

test("a program can find and describe all 5,157 functions", async () => {
  let total = 0;
  for (const [document, count] of Object.entries(DOCUMENTS)) {
    const source = sourceOf(document);
    const { openapi, base_url } = sources[source];
    const listed = await errand(["functions", "--json", "--openapi", openapi, "--base-url", base_url]);
    assert.equal(listed.status, 0, listed.stderr);
    const names = [...new Set(JSON.parse(listed.stdout).map((it) => it.name))];
    assert.equal(names.length, count);
    // In batches, to stay within a run's default limits.
    while (names.length) {
      const batch = names.splice(0, 40);
      const program = `const missing = [];
        for (const name of ${JSON.stringify(batch)}) {
          const path = "${source}." + name;
          const [[found], declared] = [await codemode.search(path), await codemode.describe(path)];
          if (found?.name !== path || !declared.includes(name)) missing.push(name);
          else if (typeof codemode.${source}[name] !== "function") missing.push(name);
        }
        return missing;`;
      assert.deepEqual(await evaluate(endpoint, program), []);
      total += batch.length;
    }
  }
  assert.equal(total, 5157);
});

for (const revision of [OLD_REVISION, NEW_REVISION]) {
  test(`tools/list on ${revision} costs at most 1,000 tokens, and names every source early`, async (t) => {
    const list = await request({ ...endpoint, revision }, "tools/list");
    const json = JSON.stringify(list);
    t.diagnostic(`${tokens(json)} tokens`);
    assert.ok(tokens(json) <= 1000, json);
    assert.deepEqual(list.tools.map((it) => it.name).sort(), ["code", "search"]);
    for (const [document, count] of Object.entries(DOCUMENTS)) {
      assert.ok(json.slice(0, 2000).includes(`codemode.${sourceOf(document)}.* (${count})`), `${document}: ${json}`);
    }
  });
}

test("a search with no query lists the sources", async () => {
  const text = await search({});
  for (const source of Object.keys(sources)) assert.ok(text.includes(`codemode.${source}.`), text);
});

test("a search answers with declarations that leave room for the task", async (t) => {
  const sizes = [];
  for (const source of Object.keys(sources)) {
    for (const query of QUERIES[source].map((words) => `${source} ${words}`)) {
      const text = await search({ query });
      assert.match(
        text,
        new RegExp(`^declare const codemode: \\{\\n[^]*^${source}: \\{\\n.*\\): Promise<`, "m"),
        query,
      );
      sizes.push({ query, size: tokens(text) });
    }
  }
  const [{ query, size }] = sizes.sort((a, b) => b.size - a.size);
  t.diagnostic(`median ${sizes[sizes.length >> 1].size} tokens, largest ${size} for "${query}"`);
  assert.ok(size <= MOST_SEARCH_TOKENS, `${query}: ${size} tokens`);
});

test("the demo's whole description costs at most 4,000 tokens", async (t) => {
  const demo = await startDemo();
  t.after(() => demo.child.stop());
  const { tools } = await request({ url: demo.mcp_url, token: demo.tokens.hr_admin }, "tools/list");
  assert.deepEqual(
    tools.map((it) => it.name),
    ["code"],
  );
  const size = tokens(tools[0].description);
  t.diagnostic(`${size} tokens for hr_admin`);
  assert.ok(size <= 4000, `${size} tokens`);
});
