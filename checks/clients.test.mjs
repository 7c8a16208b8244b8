// The official MCP clients, and the bare protocol for the revisions that they no longer open with.

import assert from "node:assert/strict";
import path from "node:path";
import { after, before, test } from "node:test";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { requiredPath } from "./support/environment.mjs";
import { startDemo } from "./support/errand.mjs";
import { clientInfo, NEW_REVISION, OLD_REVISION, post, request } from "./support/mcp.mjs";
import { run } from "./support/process.mjs";

// The failure is not last, which shows that a connection outlives one.
const PROGRAMS = [
  { code: "async () => ({ sum: 1 + 1 })", answer: /^\{"sum":2\}$/ },
  { code: 'async () => { throw new Error("on purpose"); }', answer: /^Error: on purpose/, fails: true },
  {
    code: `async () => {
      const me = await codemode.lookup_me();
      const team = await codemode.lookup_direct_reports({ manager_id: me.id });
      return team.direct_reports.length + " reports ✓";
    }`,
    answer: /^10 reports ✓$/,
  },
];

let demo;
before(async () => (demo = await startDemo()));
after(() => demo?.child.stop());

const transportOptions = () => ({ requestInit: { headers: { authorization: `Bearer ${demo.tokens.manager}` } } });

async function converse(client) {
  const { tools } = await client.listTools();
  const results = [];
  for (const { code } of PROGRAMS) results.push(await client.callTool({ name: "code", arguments: { code } }));
  return { tools, results };
}

function assertConversation({ tools, results }) {
  const tool = tools.find(({ name }) => name === "code");
  assert.match(tool.description, /lookup_direct_reports/);
  assert.equal(tool.inputSchema.properties.code.type, "string");
  for (const [index, { answer, fails = false }] of PROGRAMS.entries()) {
    assert.match(results[index].content[0].text, answer);
    assert.equal(results[index].isError ?? false, fails);
  }
}

test(`@modelcontextprotocol/sdk on ${OLD_REVISION}`, async (t) => {
  const client = new OldClient(clientInfo);
  const transport = new OldTransport(new URL(demo.mcp_url), transportOptions());
  t.after(() => client.close());
  await client.connect(transport);
  assert.equal(transport.protocolVersion, OLD_REVISION);
  assertConversation(await converse(client));
});

test(`@modelcontextprotocol/client on ${NEW_REVISION}`, async (t) => {
  const client = new Client(clientInfo, { versionNegotiation: { mode: "auto" } });
  t.after(() => client.close());
  await client.connect(new StreamableHTTPClientTransport(new URL(demo.mcp_url), transportOptions()));
  assert.equal(client.getNegotiatedProtocolVersion(), NEW_REVISION);
  assertConversation(await converse(client));
});

for (const [mode, revision] of Object.entries({ legacy: OLD_REVISION, auto: NEW_REVISION })) {
  test(`Python's mcp on ${revision}`, async () => {
    const job = { url: demo.mcp_url, token: demo.tokens.manager, mode, programs: PROGRAMS.map(({ code }) => code) };
    const script = path.join(import.meta.dirname, "python/client.py");
    const { status, stdout, stderr } = await run(requiredPath("PYTHON"), [script], { input: JSON.stringify(job) });
    assert.equal(status, 0, stderr);
    const conversation = JSON.parse(stdout);
    assert.equal(conversation.revision, revision);
    assertConversation(conversation);
  });
}

for (const revision of ["2025-03-26", "2025-06-18", NEW_REVISION]) {
  test(`plain HTTP on ${revision}`, async () => {
    const endpoint = { url: demo.mcp_url, token: demo.tokens.manager, revision };
    if (revision === NEW_REVISION) {
      assert.ok((await request(endpoint, "server/discover")).supportedVersions.includes(revision));
    } else {
      const hello = await request(endpoint, "initialize", { protocolVersion: revision, capabilities: {}, clientInfo });
      assert.equal(hello.protocolVersion, revision);
      assert.equal((await post(endpoint, { method: "notifications/initialized" })).status, 202);
    }
    const listTools = () => request(endpoint, "tools/list");
    const callTool = (params) => request(endpoint, "tools/call", params);
    assertConversation(await converse({ listTools, callTool }));
  });
}
