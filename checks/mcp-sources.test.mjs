// The official MCP servers as sources: child processes, and streamable HTTP.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { repository, requiredPath, temporaryFolder } from "./support/environment.mjs";
import { errand, startServe } from "./support/errand.mjs";
import { evaluate } from "./support/mcp.mjs";
import { freeAddress } from "./support/network.mjs";
import { Child, run, until } from "./support/process.mjs";

const server = (name) => path.join(repository, "node_modules/.bin", `mcp-server-${name}`);

async function runWith(sources, program, env) {
  const config = path.join(temporaryFolder(), "tenant.json");
  fs.writeFileSync(config, JSON.stringify({ sources }));
  const ended = await errand(["run", "-", "--config", config, "--allow-writes"], { input: program, env });
  assert.equal(ended.status, 0, ended.stderr);
  return JSON.parse(ended.stdout);
}

test("one program joins the filesystem server's data with the memory server's", async () => {
  const folder = temporaryFolder();
  fs.writeFileSync(path.join(folder, "pay.csv"), "Ada,120\nBo,90\nCy,100\n");
  const sources = {
    files: { command: server("filesystem"), args: [folder] },
    "team-memory": { command: server("memory"), env: { MEMORY_FILE_PATH: path.join(folder, "memory.jsonl") } },
  };
  const program = `
    const people = ["Ada", "Cy"].map((name) => ({ name, entityType: "engineer", observations: [] }));
    await codemode.team_memory.create_entities({ entities: people });
    const [{ content }, { entities }] = await Promise.all([
      codemode.files.read_text_file({ path: ${JSON.stringify(path.join(folder, "pay.csv"))} }),
      codemode.team_memory.search_nodes({ query: "engineer" }),
    ]);
    const pay = new Map(content.trim().split("\\n").map((line) => line.split(",")));
    const failed = await codemode.files.read_text_file({ path: "/missing" }).catch((error) => error.code);
    return [entities.reduce((sum, { name }) => sum + Number(pay.get(name)), 0), failed];`;
  assert.deepEqual(await runWith(sources, program), [220, "upstream"]);
});

test("a child gets only PATH and the variables named for it, and its images are kept", async () => {
  const sources = {
    all: { command: server("everything"), env: { REGION: "${GIVEN}", API_KEY: "a-long-enough-secret" } },
  };
  const program = "[await codemode.all.get_env(), (await codemode.all.get_tiny_image()).map((block) => block.type)]";
  const [env, kinds] = await runWith(sources, program, { GIVEN: "eu", NOT_GIVEN: "secret" });
  assert.deepEqual({ ...env, PATH: "" }, { API_KEY: "[redacted]", ERRAND_NESTED: "1", PATH: "", REGION: "eu" });
  assert.ok(kinds.includes("image"));
});

test("a child that dies is started again, and ends with Errand", async () => {
  const folder = temporaryFolder();
  const token = (await run("node", ["token.mjs"], { cwd: path.join(repository, "bench") })).stdout.trim();
  const script = `echo $$ > pid; exec ${server("memory")}`;
  const tenant = {
    tenant: "acme",
    issuers: [{ issuer: "https://issuer.example", audience: "bench", jwks_file: `${repository}/bench/.run/jwks.json` }],
    sources: { memory: { command: "sh", args: ["-c", script], env: { MEMORY_FILE_PATH: `${folder}/memory.jsonl` } } },
    roles: { all: { members: { when: "true" }, grants: [{ functions: ["*"], write: true }] } },
  };
  fs.writeFileSync(path.join(folder, "tenant.json"), JSON.stringify(tenant));
  const { origin, child } = await startServe(["--apply", path.join(folder, "tenant.json")]);
  const read = () => evaluate({ url: `${origin}/t/acme/mcp`, token }, "(await codemode.memory.read_graph()).entities");
  const pid = () => Number(fs.readFileSync(path.join(folder, "pid"), "utf8"));
  try {
    assert.deepEqual(await read(), []);
    const first = pid();
    process.kill(first, "SIGKILL");
    await until("the child is reaped", () => !fs.existsSync(`/proc/${first}`));
    assert.deepEqual(await read(), []);
    assert.notEqual(pid(), first);
  } finally {
    await child.stop();
  }
  await until("the child ends", () => !fs.existsSync(`/proc/${pid()}/fd/0`));
});

test("the Python SDK's server is called over HTTP", async () => {
  const address = await freeAddress();
  const python = new Child(requiredPath("PYTHON"), [`${repository}/checks/python/server.py`, address.split(":")[1]]);
  try {
    await python.ready(() => python.stderr.includes("Uvicorn running"));
    const program = `const convert = (currency) => codemode.rates.convert({ amount: 8, currency });
      [await convert("USD"), await convert("XXX").catch((error) => error.code)]`;
    assert.deepEqual(await runWith({ rates: { mcp: `http://${address}/mcp` } }, program), [{ euros: 4 }, "upstream"]);
  } finally {
    await python.stop();
  }
});
