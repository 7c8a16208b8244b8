// What a large catalog costs: start-up, memory, searches, listing tools, and a run. The method is in README.md.
//
//   node bench/catalog.mjs ERRAND DOCUMENT...

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import YAML from "js-yaml";

const [WARM_UP, REPEATS] = [200, 1000];
const QUERIES = [
  "list employees", "who is out today", "create a pull request", "refund a payment", "post a message to a channel",
  "delete a pod", "add a comment to an issue", "get", "update a payroll", "create a checkout session",
  "show the members of a team", "remove a label", "restart a droplet", "upload a file", "approve a time off request",
  "list", "scale a deployment", "cancel a subscription at the end of the period", "listWorkflowRuns",
  "find all the open issues that are assigned to me in every repository of my organization",
];

const [errand, ...documents] = process.argv.slice(2).map((file) => path.resolve(file));
if (!documents.length) {
  console.error("usage: node bench/catalog.mjs ERRAND DOCUMENT...");
  process.exit(2);
}
process.chdir(import.meta.dirname);
const node = (...args) => execFileSync(process.execPath, args, { encoding: "utf8" }).trim();
const token = node("token.mjs");
const folder = fs.mkdtempSync(path.join(os.tmpdir(), "errand-catalog-"));
process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true }));

function writeTenant() {
  const tenant = YAML.load(fs.readFileSync("tenant.yaml", "utf8"));
  const { hr } = tenant.sources;
  hr.openapi = path.resolve(hr.openapi);
  tenant.issuers[0].jwks_file = path.resolve(tenant.issuers[0].jwks_file);
  for (const [index, openapi] of documents.entries()) {
    const word = /^[a-z]+/.exec(path.basename(openapi).toLowerCase())?.[0] ?? "api";
    // A document's own server is a production host, which a benchmark must never call.
    tenant.sources[word in tenant.sources ? `${word}${index}` : word] = { openapi, base_url: hr.base_url };
  }
  tenant.roles.everyone.grants = [{ functions: ["*"], write: true }];
  const file = path.join(folder, "tenant.json");
  fs.writeFileSync(file, JSON.stringify(tenant));
  return file;
}

function listening(server) {
  return new Promise((resolve, reject) => {
    let log = "";
    server.on("error", reject).on("close", () => reject(new Error(`Errand ended:\n${log}`)));
    server.stderr.setEncoding("utf8").on("data", (chunk) => {
      const origin = /listening at (\S+)\s/.exec((log += chunk))?.[1];
      if (!origin) return;
      server.stderr.removeAllListeners("data");
      resolve(origin);
    });
  });
}

// Not `fetch`, whose own cost is more than that of the requests being measured.
const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
const headers = {
  accept: "application/json, text/event-stream",
  authorization: `Bearer ${token}`,
  "content-type": "application/json",
  "mcp-protocol-version": "2025-11-25",
};

/** Milliseconds from sending a request to the last byte of its answer. */
async function time(url, method, params) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const started = performance.now();
  const [response] = await once(http.request(url, { method: "POST", agent, headers }).end(body), "response");
  const answer = await text(response);
  const ms = performance.now() - started;
  const result = response.statusCode === 200 && JSON.parse(answer).result;
  if (!result || result.isError) throw new Error(`${method} got ${response.statusCode}: ${answer}`);
  return ms;
}

async function repeated(request) {
  const all = [];
  for (let index = 0; index < WARM_UP + REPEATS; index++) all.push(await request(index));
  const times = all.slice(WARM_UP).sort((a, b) => a - b);
  const at = (share) => times[Math.ceil(share * REPEATS) - 1].toFixed(2);
  return `median ${at(0.5)} ms, p99 ${at(0.99)} ms, worst ${at(1)} ms`;
}

function resident(pid) {
  const kibibytes = /VmRSS:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1];
  return `${((kibibytes * 1024) / 1e6).toFixed(0)} MB`;
}

const row = (name, value) => console.log(`| ${name} | ${value} |`);
const tenant = writeTenant();
const options = ["--listen", "127.0.0.1:0", "--data-dir", path.join(folder, "data"), "--allow-private", "127.0.0.0/8"];
const env = { ...process.env, BACKEND_TOKEN: "bench-backend-token" };
const started = performance.now();
const server = spawn(errand, ["serve", "--apply", tenant, ...options], { env, stdio: ["ignore", "ignore", "pipe"] });
const closed = new Promise((resolve) => server.on("close", resolve));
try {
  const url = `${await listening(server)}/t/bench/mcp`;
  const list = () => time(url, "tools/list");
  const search = (index) => time(url, "tools/call", { name: "search", arguments: { query: QUERIES[index % QUERIES.length] } });
  console.log("| Measure | Result |\n| --- | --- |");
  row("Start-up", `${(performance.now() - started).toFixed(0)} ms`);
  row("Resident memory at start", resident(server.pid));
  row("First `tools/list`", `${(await list()).toFixed(1)} ms`);
  row("First search", `${(await search(0)).toFixed(1)} ms`);
  row("Repeated search", await repeated(search));
  row("Repeated `tools/list`", await repeated(list));
  row("Repeated `ping`", await repeated(() => time(url, "ping")));
  row("Resident memory afterwards", resident(server.pid));
} finally {
  agent.destroy();
  server.kill();
  await closed;
}

for (const program of ["launch-review", "trivial"]) {
  const report = JSON.parse(node("pairs.mjs", program, errand, "tenant.yaml", errand, tenant));
  const pairs = report.cpu_ms_per_run.map(([small, large]) => `${large}/${small}`).join(", ");
  row(`CPU per \`${program}\`, over that with 6 functions`, `${report.median_b_over_a} (ms: ${pairs})`);
}
