// One tenant floods a server with endless loops and memory hogs, while another's runs are timed.

import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";

import { until } from "../checks/support/process.mjs";
import { send, startLoad, tally, together } from "./support/load.mjs";
import { cpuSeconds, memoryMib, percentile, round } from "./support/measure.mjs";
import { ROOMY, benchFile, prepareService } from "./support/service.mjs";

/** @import { Answer } from "./support/load.mjs" */

const CLIENTS = 100;
const INTERVAL_MS = 40;
const HOARD = "const kept = []; while (kept.length < 100) kept.push(new Uint8Array(1 << 20).fill(1));";
const ABUSE = [
  "for (;;);",
  "const kept = []; for (;;) kept.push(new Uint8Array(1 << 20).fill(1));",
  `${HOARD} for (;;);`,
  `${HOARD} await new Promise((wake) => setTimeout(wake, 20_000)); return kept.length;`,
];

/** @param {Answer[]} answers */
function latency(answers) {
  const times = answers.map((it) => it.ended - it.began);
  const [p50, p99, max] = [50, 99, 100].map((it) => round(percentile(times, it)));
  return { samples: times.length, p50_ms: p50, p99_ms: p99, max_ms: max };
}

/** @type {import("./support/scope.mjs").Drill} */
export async function flood(scope) {
  const { samples, memoryMib: allowedMib } = scope.settings;
  const service = await prepareService(scope);
  const server = await service.serve({ args: ["--memory-mib", String(allowedMib)] });
  await service.addTenant(server, "noisy", {});
  await service.addTenant(server, "calm", ROOMY);
  const abusers = await together(CLIENTS, (number) => service.user("noisy", `user${number}`));
  const ada = await service.user("calm", "ada");
  const program = fs.readFileSync(benchFile("programs/launch-review.js"), "utf8");
  const expected = JSON.parse(fs.readFileSync(benchFile("programs/expected.json"), "utf8"))["launch-review"];

  /** They start at a fixed rate, so a stall delays every run that falls in it. */
  const review = (/** @type {number} */ count) =>
    together(Math.ceil(count), async (number) => {
      await sleep(number * INTERVAL_MS, undefined, { signal: scope.signal });
      return send(server, ada, () => program);
    });

  let peakMib = 0;
  const sampler = setInterval(() => (peakMib = Math.max(peakMib, memoryMib(server))), 10);
  scope.after(() => clearInterval(sampler));

  await review(Math.min(samples / 2, 200));
  const before = await review(samples / 2);

  const hangUp = new AbortController();
  const [began, cpuBefore] = [performance.now(), cpuSeconds(server)];
  let turn = 0;
  const stopFlood = startLoad(scope, CLIENTS, async (client) => {
    const signal = AbortSignal.any([hangUp.signal]);
    const answer = await send(server, abusers[client], () => ABUSE[turn++ % ABUSE.length], { signal });
    await sleep(answer.retryAfter * 1000, undefined, { signal }).catch(() => {});
    return answer;
  });
  const flooded = await review(samples);
  const cores = (cpuSeconds(server) - cpuBefore) / ((performance.now() - began) / 1000);
  const ended = performance.now();
  hangUp.abort();
  const abuse = (await stopFlood()).filter((it) => it.ended < ended);

  await until("the server to fall idle", async () => {
    const cpu = cpuSeconds(server);
    await sleep(1000);
    return cpuSeconds(server) - cpu < 0.1;
  });
  const after = await review(samples / 2);
  const [[sandboxed]] = await service.postgres.sql(
    "SELECT count(*) FROM audit WHERE tenant = 'noisy' AND action IS NULL AND outcome <> 'refused'",
  );

  const [quiet, loud] = [latency([...before, ...after]), latency(flooded)];
  const slowest = flooded.reduce((a, b) => (b.ended - b.began > a.ended - a.began ? b : a));
  const reviews = [...before, ...flooded, ...after];
  return {
    figures: {
      quiet: { ...quiet, p99_before_ms: latency(before).p99_ms, p99_after_ms: latency(after).p99_ms },
      flooded: { ...loud, slowest_at_seconds: round((slowest.began - began) / 1000) },
      p99_ratio: round(loud.p99_ms / quiet.p99_ms),
      peak_mib: round(peakMib),
      cores_busy: round(cores),
      reviews: tally(reviews),
      flood_runs: Number(sandboxed),
      flood_answers: tally(abuse),
    },
    conditions: {
      "the flood's programs ran": Number(sandboxed) > 0,
      "the other tenant gets the right result every time": reviews.every(
        (it) => it.ok && isDeepStrictEqual(JSON.parse(it.text), expected),
      ),
      "the flood is answered, or refused with 429 or 503 and Retry-After": abuse.every(
        (it) => it.status === 200 || ([429, 503].includes(it.status) && it.retryAfter > 0),
      ),
      "the server stays under --memory-mib": peakMib < allowedMib,
    },
    targets: { "the other tenant's p99 stays within 3 times its quiet value": loud.p99_ms <= 3 * quiet.p99_ms },
  };
}
