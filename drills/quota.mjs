// Each quota is asked for three times over, through three replicas.

import { setTimeout as sleep } from "node:timers/promises";

import { startBalancer } from "./support/balancer.mjs";
import { send, tally, together } from "./support/load.mjs";
import { round } from "./support/measure.mjs";
import { ROOMY, prepareService } from "./support/service.mjs";

/** @import { Answer } from "./support/load.mjs" */

const QUOTAS = {
  runs_per_minute: 200,
  calls_per_minute: 1000,
  tenant_runs_per_minute: 300,
  tenant_calls_per_minute: 2000,
};
const CLIENTS = 12;
const CALLS = 10;
const DEMAND = 3;
const ROOM_MS = 20_000;

/** Gives null for each call that was made, and the error of each that was not. */
const CALLER = `
  const call = () => codemode.lookup_me().then(() => null, (error) => error.code + ": " + error.message);
  return await Promise.all(Array.from({ length: ${CALLS} }, call));`;

const minute = () => Math.floor(Date.now() / 60_000);

/** @type {import("./support/scope.mjs").Drill} */
export async function quota(scope) {
  const service = await prepareService(scope);
  const all = await together(3, () => service.serve());
  const balancer = await startBalancer(
    scope,
    service.origin,
    all.map((it) => it.address),
  );
  await together(3, balancer.untilUp);

  /** @type {import("./support/scope.mjs").Report} */
  const report = { figures: {}, conditions: {} };
  for (const [name, limit] of Object.entries(QUOTAS)) {
    await service.addTenant(all[0], name, { ...ROOMY, [name]: limit });
    await service.untilKnown(all, name);
    const users = await together(CLIENTS, (it) => service.user(name, name.startsWith("tenant_") ? `user${it}` : "ada"));
    const countsCalls = name.includes("calls");

    // Quotas count in minutes of the clock.
    const leftMs = 60_000 - (Date.now() % 60_000);
    if (leftMs < ROOM_MS) await sleep(leftMs + 100);
    const first = minute();
    /** @type {Answer[]} */
    const answers = [];
    let runsLeft = (DEMAND * limit) / (countsCalls ? CALLS : 1);
    await together(CLIENTS, async (client) => {
      while (runsLeft-- > 0)
        answers.push(await send(service, users[client], () => (countsCalls ? CALLER : "return [null];")));
    });

    /** @type {(string | null)[]} */
    const outcomes = answers.flatMap((it) => (it.ok ? JSON.parse(it.text) : [it.text]));
    const refusals = outcomes.filter((it) => it !== null);
    const granted = outcomes.length - refusals.length;
    const namesLimit = (/** @type {string} */ it) =>
      new RegExp(`\\b${name}\\b`).test(it) && (!countsCalls || it.startsWith("limit: "));
    report.figures[name] = {
      limit,
      asked: outcomes.length,
      granted,
      over_percent: round((Math.max(granted - limit, 0) / limit) * 100),
      unused_percent: round((Math.max(limit - granted, 0) / limit) * 100),
      runs: tally(answers),
    };
    Object.assign(report.conditions, {
      [`${name} was measured within one minute of the clock`]: minute() === first,
      [`${name} is exceeded by no more than 10%`]: granted > 0 && granted * 10 <= limit * 11,
      [`${name} is named by every refusal`]: refusals.every(namesLimit),
    });
  }
  return report;
}
