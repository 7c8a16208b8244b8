// Postgres stops under load, and comes back.

import { setTimeout as sleep } from "node:timers/promises";

import { until } from "../checks/support/process.mjs";
import { read, send, startLoad, tally, together, write } from "./support/load.mjs";
import { ROOMY, isReady, prepareService } from "./support/service.mjs";

const CLIENTS = 12;
const GRACE_MS = 5000;
const OUTAGE_MS = 12_000;

/** @type {import("./support/scope.mjs").Drill} */
export async function outage(scope) {
  const service = await prepareService(scope);
  const all = await together(2, () => service.serve());
  await service.addTenant(all[0], "acme", ROOMY);
  await service.untilKnown(all, "acme");
  const users = await together(CLIENTS, (number) => service.user("acme", `user${number}`));
  // Straight to the replicas, since a load balancer would answer for them once they are unready.
  const stopLoad = startLoad(scope, CLIENTS, (it) => send(all[it % 2], users[it], it < 8 ? read : write()));
  await sleep(2000);

  const signalled = performance.now();
  await service.postgres.stop();
  const stopped = performance.now();
  await sleep(OUTAGE_MS);
  const wereReady = await Promise.all(all.map(isReady));
  const restarted = performance.now();
  await service.postgres.start();
  const returned = performance.now();

  const serves = async (/** @type {number} */ it) => (await send(all[it], users[0], write())).ok && isReady(all[it]);
  await together(2, (it) => until("service to resume", () => serves(it), 60_000));
  const resumed = performance.now();
  await sleep(2000);
  const answers = await stopLoad();

  const during = answers.filter((it) => it.began > signalled && it.ended < restarted);
  const lastSuccess = during.reduce((last, it) => (it.ok ? Math.max(last, it.began) : last), signalled);
  const late = during.filter((it) => it.began > stopped + GRACE_MS);
  const after = answers.filter((it) => it.began > resumed);
  const audit = await service.audited(answers.filter((it) => it.status === 200));
  const writes = await service.writesOnRecord();

  return {
    figures: {
      stop_ms: Math.ceil(stopped - signalled),
      last_success_ms: Math.ceil(lastSuccess - signalled),
      resumed_ms: Math.ceil(resumed - returned),
      during: tally(during),
      after: tally(after),
      audit,
      writes,
    },
    conditions: {
      "every run is refused from 5 s after Postgres has exited":
        late.length > 0 && late.every((it) => it.status === 503),
      "every request is answered, or refused with 503 and Retry-After": answers.every(
        (it) => it.status === 200 || (it.status === 503 && it.retryAfter > 0),
      ),
      "the replicas turn unready": !wereReady.includes(true),
      "service resumes unaided": after.length > 0 && after.every((it) => it.ok),
      "every run that was answered has one audit row": !audit.missing && !audit.repeated,
      "every write is on record, and was made once": !writes.off_record && !writes.twice,
    },
    targets: { "the last success began within 5 s of the signal to stop": lastSuccess - signalled <= GRACE_MS },
  };
}
