// `errand stdio`, started by the official client, in front of real MCP servers.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { repository, requiredPath, temporaryFolder } from "./support/environment.mjs";
import { errand } from "./support/errand.mjs";
import { clientInfo } from "./support/mcp.mjs";
import { startNotes } from "./support/notes.mjs";
import { until } from "./support/process.mjs";

const server = (name) => path.join(repository, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

async function connect(t, args, { env, answer, mode = "auto" } = {}) {
  const capabilities = answer ? { elicitation: { form: {} } } : {};
  const client = new Client(clientInfo, { capabilities, versionNegotiation: { mode } });
  if (answer) client.setRequestHandler("elicitation/create", ({ params }) => answer(params));
  const command = requiredPath("ERRAND");
  const transport = new StdioClientTransport({ command, args: ["stdio", ...args], env, stderr: "pipe" });
  const log = [];
  transport.stderr.on("data", (chunk) => log.push(chunk));
  await client.connect(transport);
  t.after(() => client.close());
  const run = async (code) => {
    const { content } = await client.callTool({ name: "code", arguments: { code } });
    return content.map((it) => it.text).join("\n");
  };
  return { client, transport, run, log: () => log.join("") };
}

function hostFile() {
  const project = temporaryFolder();
  const servers = {
    files: { command: process.execPath, args: [server("filesystem"), "${workspaceFolder}"] },
    memory: { type: "stdio", command: "node", args: [server("memory")], env: { MEMORY_FILE_PATH: "${env:GRAPH}" } },
    broken: { command: "no-such-program" },
    self: { command: "errand", args: ["stdio", "--config", ".vscode/mcp.json"] },
    wrapped: { command: "env", args: [requiredPath("ERRAND"), "stdio", "--config", ".vscode/mcp.json"] },
    prompted: { url: "http://127.0.0.1:1/mcp", headers: { Authorization: "Bearer ${input:token}" } },
  };
  const file = path.join(project, ".vscode/mcp.json");
  fs.mkdirSync(path.dirname(file));
  fs.writeFileSync(file, `\ufeff{\r\n// Ours\r\n"servers": ${JSON.stringify(servers)},\r\n}`);
  return { project, file, env: { GRAPH: path.join(project, "graph.jsonl") } };
}

test("one program moves 5 MB between two servers, and next to nothing reaches the client", async (t) => {
  const { project, file, env } = hostFile();
  const text = randomBytes(2_500_000).toString("hex");
  fs.writeFileSync(path.join(project, "big.txt"), text);
  const { client, transport, run, log } = await connect(t, ["--config", file, "--allow-writes"], { env });

  const answer = await run(`const { content } = await codemode.files.read_text_file({ path: "big.txt" });
    await codemode.memory.create_entities({ entities: [{ name: "big", entityType: "file", observations: [content] }] });
    return content.length;`);
  // No token is shorter than a byte.
  assert.ok(answer.startsWith("5000000\n") && answer.length < 200, answer);
  assert.ok(JSON.parse(fs.readFileSync(env.GRAPH, "utf8")).observations[0] === text);
  for (const name of ["broken", "self", "wrapped", "prompted"]) assert.match(log(), new RegExp(`source \`${name}\``));

  const tasks = `/proc/${transport.pid}/task`;
  const children = fs.readdirSync(tasks).flatMap((id) => fs.readFileSync(`${tasks}/${id}/children`, "utf8").split(" "));
  const living = () => children.filter((id) => id && fs.existsSync(`/proc/${id}/cwd`));
  // Each server has a shell beside it, which leads its process group.
  await until("only the two servers to be left", () => living().length === 4);
  await client.close();
  await until("the children to end", () => !living().length);
});

test("what a server has started ends too, even after kill -9 of Errand", async (t) => {
  const { project, file, env } = hostFile();
  const server = path.join(repository, "node_modules/@modelcontextprotocol/server-memory/dist/index.js");
  const script = `sleep 600 >/dev/null & echo $! >>pids; exec "${process.execPath}" "${server}"`;
  fs.writeFileSync(file, JSON.stringify({ servers: { memory: { command: "sh", args: ["-c", script] } } }));
  const { transport, run } = await connect(t, ["--config", file], { env });
  assert.match(await run("await codemode.memory.read_graph()"), /entities/);
  const started = fs.readFileSync(path.join(project, "pids"), "utf8").trim().split("\n");
  const isLiving = (id) => fs.existsSync(`/proc/${id}/cwd`);
  assert.ok(isLiving(started.at(-1)));
  process.kill(transport.pid, "SIGKILL");
  await until("them to end", () => !started.some(isLiving));
});

test("only what is allowed is offered, and only reads until writes are", async (t) => {
  const { file, env } = hostFile();
  const { run } = await connect(t, ["--config", file, "--allow", "memory.*,broken.*", "--limit", "calls_per_run=1"], {
    env,
  });
  assert.match(await run("await codemode.files.list_allowed_directories()"), /^Error/);
  assert.match(await run("await codemode.memory.create_entities({ entities: [] })"), /--allow-writes/);
  assert.match(await run("for (;;) await codemode.memory.read_graph()"), /a run may make 1 calls/);
});

for (const mode of ["legacy", "auto"]) {
  test(`a write that needs approval is asked through elicitation (${mode})`, async (t) => {
    const { seen, tenant } = await startNotes(t);
    const [file, claims] = ["tenant.json", "claims.json"].map((name) => path.join(temporaryFolder(), name));
    fs.writeFileSync(file, JSON.stringify(tenant));
    fs.writeFileSync(claims, '{"sub": "ada"}');
    const args = ["--config", file, "--as", claims, "--allow-writes"];
    const answer = ({ message }) => ({ action: "accept", content: { approve: message.includes('"yes"') } });
    const program = `await codemode.save({ id: "first" }); await codemode.save({ id: "yes", risky: true });
      return codemode.save({ id: "no", risky: true }).catch((error) => error.code);`;

    assert.match(await (await connect(t, args, { answer, mode })).run(program), /^rejected\nReceipt: 2 applied/);
    assert.match(await (await connect(t, args, { mode })).run(program), /needs a person's approval/);
    assert.deepEqual(
      seen.map((it) => it.id),
      ["first", "yes", "first"],
    );
  });
}

test("completions name the commands", async () => {
  assert.match((await errand(["completions", "bash"])).stdout, /stdio/);
});
