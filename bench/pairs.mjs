// Compares two set-ups of Errand by CPU per run, in interleaved pairs, so that the machine's drift hits both alike.
// Usage: node pairs.mjs PROGRAM ERRAND_A TENANT_A.yaml ERRAND_B TENANT_B.yaml [driver options]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const PAIRS = 5;
const [program, ...rest] = process.argv.slice(2);
if (rest.length < 4)
  throw new Error("usage: node pairs.mjs PROGRAM ERRAND_A TENANT_A ERRAND_B TENANT_B [driver options]");
const files = rest.slice(0, 4).map((file) => path.resolve(file));
process.chdir(import.meta.dirname);

const token = execFileSync("node", ["token.mjs"], { encoding: "utf8" }).trim();
const env = { ...process.env, BACKEND_TOKEN: "bench-backend-token", ERRAND_LOG: "error" };
const folder = fs.mkdtempSync(path.join(os.tmpdir(), "errand-bench-"));
const backend = spawn("node", ["backend.mjs"], { stdio: "ignore" });
const servers = [0, 1].map((side) => {
  const [listen, data] = [`127.0.0.1:${9300 + side}`, path.join(folder, `${side}`)];
  const options = [
    "--listen",
    listen,
    "--data-dir",
    data,
    "--apply",
    files[side * 2 + 1],
    "--allow-private",
    "127.0.0.0/8",
  ];
  return spawn(files[side * 2], ["serve", ...options], { env, stdio: ["ignore", "ignore", "inherit"] });
});

/**
 * @param {number} side
 * @returns {number}
 */
function cpuPerRun(side) {
  const target = [
    "--url",
    `http://127.0.0.1:${9300 + side}/t/bench/mcp`,
    "--token",
    token,
    "--pid",
    `${servers[side].pid}`,
  ];
  const load = ["--programs", program, "--concurrency", "16", "--seconds", "2", "--warmup-seconds", "0.5"];
  const report = execFileSync("node", ["drive.mjs", ...target, ...load, ...rest.slice(4)], { encoding: "utf8" });
  return JSON.parse(report).results[program].cpu_ms_per_run;
}

const exits = [backend, ...servers].map((child) => once(child, "exit"));
try {
  const pairs = Array.from({ length: PAIRS }, () => [cpuPerRun(0), cpuPerRun(1)]);
  const ratios = pairs.map(([a, b]) => b / a).sort((x, y) => x - y);
  console.log(JSON.stringify({ cpu_ms_per_run: pairs, median_b_over_a: Number(ratios[PAIRS >> 1].toFixed(3)) }));
} finally {
  for (const child of [backend, ...servers]) child.kill();
  await Promise.all(exits);
  fs.rmSync(folder, { recursive: true, force: true });
}
