// Three replicas behind HAProxy, under load: changes, a rolling restart and kill -9.

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

import { startBalancer } from "./support/balancer.mjs";
import { read, send, startLoad, tally, together, write } from "./support/load.mjs";
import { ROOMY, prepareService } from "./support/service.mjs";

/** @import { Replica, Service } from "./support/service.mjs" */

const CLIENTS = 24;
const CHANGES = 5;
const VICTIM = 1;

/**
 * The longest that it took, from asking one replica for a change, until all refused a run that it forbids.
 * @param {Service} service
 * @param {Replica[]} all
 */
async function timeChanges(service, all) {
  const eve = await service.user("acme", "eve");
  const probe = () => "return await codemode.lookup_absence({ worker_id: 'w1' });";
  /** @param {boolean} isAllowed */
  const untilAll = (isAllowed) =>
    Promise.all(
      all.map(async (replica) => {
        for (const deadline = performance.now() + 30_000; performance.now() < deadline; await sleep(10)) {
          const { ok, status } = await send(replica, eve, probe);
          if (isAllowed ? ok : !ok && [200, 401, 403].includes(status)) return;
        }
        throw new Error(`a change did not reach ${replica.origin}`);
      }),
    );
  /** @param {(at: Replica, forbids: boolean) => Promise<unknown>} change */
  async function slowest(change) {
    let ms = 0;
    for (let turn = 0; turn < CHANGES; turn++) {
      await untilAll(true);
      // Else each change would fall at the same point between two polls.
      await sleep(turn * 50);
      const began = performance.now();
      await change(all[turn % all.length], true);
      await untilAll(false);
      ms = Math.max(ms, Math.ceil(performance.now() - began));
      await change(all[0], false);
    }
    return ms;
  }
  const suspension = `/tenants/acme/suspended-users?${new URLSearchParams({ issuer: eve.issuer, subject: eve.subject })}`;
  return {
    policy_ms: await slowest((at, forbids) =>
      service.admin(at, "PUT /tenants/acme/deny", forbids ? ["hr.lookup_absence"] : []),
    ),
    suspension_ms: await slowest((at, forbids) => service.admin(at, `${forbids ? "PUT" : "DELETE"} ${suspension}`)),
  };
}

/** @type {import("./support/scope.mjs").Drill} */
export async function replicas(scope) {
  const service = await prepareService(scope);
  const all = await together(3, () => service.serve({ args: ["--drain-seconds", "2"] }));
  await service.addTenant(all[0], "acme", ROOMY);
  await service.untilKnown(all, "acme");
  const balancer = await startBalancer(
    scope,
    service.origin,
    all.map((it) => it.address),
  );
  await together(3, balancer.untilUp);

  const users = await together(CLIENTS, (number) => service.user("acme", `user${number}`));
  // Some outlast the drain, so that a replica has runs to wait for after it.
  const programs = [read, write({ ms: 100 }), read, write({ ms: 100 }), read, write({ ms: 3000 })];
  const load = () =>
    startLoad(scope, CLIENTS, (it) => send(service, users[it], programs[it % programs.length], { keepAlive: false }));

  let stopLoad = load();
  const changes = await timeChanges(service, all);
  const statuses = [];
  for (const [number, replica] of all.entries()) {
    statuses.push((await replica.child.stop("SIGTERM")).status);
    all[number] = await service.serve(replica);
    await balancer.untilUp(number);
    await sleep(1000);
  }
  const rolling = await stopLoad();
  const audit = await service.audited(rolling);

  stopLoad = load();
  await sleep(2000);
  // It dies between sending a write and hearing the answer.
  const arrival = once(service.notes.arrivals, "doomed");
  const doomed = send(all[VICTIM], users[0], write({ id: "doomed", ms: 10_000 }));
  await arrival;
  await all[VICTIM].child.stop("SIGKILL");
  await sleep(3000);
  const killing = await stopLoad();
  const lost = killing.filter((it) => !it.ok);
  const lostElsewhere = lost.filter((it) => balancer.routeOf(it.id) !== VICTIM).length;
  const writes = await service.writesOnRecord();

  return {
    figures: {
      ...changes,
      rolling: tally(rolling),
      audit,
      killing: tally(killing),
      lost_elsewhere: lostElsewhere,
      writes,
    },
    conditions: {
      "a rolling restart loses no request": rolling.every((it) => it.ok),
      "a rolling restart leaves one audit row for each run": !audit.missing && !audit.repeated,
      "SIGTERM ends a replica with status 0": statuses.every((it) => it === 0),
      "kill -9 came while runs were under way": lost.length > 0 && !(await doomed).ok,
      "kill -9 loses only requests that were routed to that replica": !lostElsewhere,
      "every write is on record, and was made once": !writes.off_record && !writes.twice,
    },
    targets: {
      "a policy change reaches every replica in under 1 s": changes.policy_ms < 1000,
      "a suspension reaches every replica in under 1 s": changes.suspension_ms < 1000,
    },
  };
}
