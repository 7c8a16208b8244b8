// The schema moves on under replicas that are serving, and at last too far for them.

import { setTimeout as sleep } from "node:timers/promises";

import { freeAddress } from "../checks/support/network.mjs";
import { until } from "../checks/support/process.mjs";
import { startBalancer } from "./support/balancer.mjs";
import { approveAndResume, read, send, startLoad, tally, together, write } from "./support/load.mjs";
import { isReady, prepareService } from "./support/service.mjs";

const CLIENTS = 9;
const REFUSAL = "a newer Errand has migrated this database";

/** Each statement is its own transaction, as one that locked every table could deadlock with any other. */
const MIGRATION = `
  SELECT format('ALTER TABLE %I ADD COLUMN added_later text', tablename)
    FROM pg_tables WHERE schemaname = 'public' AND tablename <> '_sqlx_migrations' \\gexec
  CREATE TABLE added_later (tenant text PRIMARY KEY REFERENCES tenants ON DELETE CASCADE);
  CREATE POLICY own ON added_later USING (tenant = current_tenant());
  ALTER TABLE added_later ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
  INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
    SELECT max(version) + 1, 'added later', true, '\\x00', 0 FROM _sqlx_migrations;`;

/** @type {import("./support/scope.mjs").Drill} */
export async function upgrade(scope) {
  const { old } = scope.settings;
  const service = await prepareService(scope);
  const version = async () => Number((await service.postgres.sql("SELECT max(version) FROM _sqlx_migrations"))[0][0]);
  const first = await together(2, () => service.serve({ binary: old }));
  // The load stays within the default limits, since an older binary may not know their names.
  await service.addTenant(first[0], "acme", {});
  await service.untilKnown(first, "acme");
  const address = await freeAddress();
  const balancer = await startBalancer(scope, service.origin, [...first.map((it) => it.address), address]);
  await together(2, balancer.untilUp);

  const users = await together(200, (number) => service.user("acme", `user${number}`));
  let turn = 0;
  const job = async (/** @type {number} */ client) => {
    const user = users[turn++ % users.length];
    if (client % 3) return send(service, user, client % 3 === 1 ? read : write());
    // Any replica may pause a run, and any other resume it.
    const paused = await send(service, user, write({ risky: true }));
    return paused.ok ? approveAndResume(service, service, user, paused) : paused;
  };
  const stopLoad = startLoad(scope, CLIENTS, job, 100);
  await sleep(2000);
  const versions = [await version()];

  let added = await service.serve({ address, args: ["--drain-seconds", "2"] });
  await balancer.untilUp(2);
  await sleep(2000);
  versions.push(await version());

  await service.postgres.sql(MIGRATION);
  versions.push(await version());
  // A change makes every replica read the tenant again.
  await service.admin(added, "PUT /tenants/acme/deny", ["hr.lookup_absence"]);
  await sleep(2000);
  await added.child.stop("SIGTERM");
  added = await service.serve(added);
  await balancer.untilUp(2);
  await sleep(2000);
  const answers = await stopLoad();
  const writes = await service.writesOnRecord();

  await service.postgres.sql("UPDATE change_counter SET oldest_binary = 9999");
  const outdated = performance.now();
  const current = old ? [added] : [added, ...first];
  await until(
    "the replicas to turn unready",
    async () => !(await Promise.all(current.map(isReady))).includes(true),
    30_000,
  );
  const unreadyMs = Math.ceil(performance.now() - outdated);
  const refused = await Promise.all(current.map((it) => send(it, users[0], read)));
  const start = await service.launch({ address: await freeAddress() }).ended(60_000);

  return {
    figures: {
      schema_versions: versions,
      answers: tally(answers),
      writes,
      unready_ms: unreadyMs,
      ...(old && { old_replicas_still_ready: (await Promise.all(first.map(isReady))).filter(Boolean).length }),
    },
    conditions: {
      "no request is lost": answers.every((it) => it.ok),
      "every write is on record, and was made once": !writes.off_record && !writes.twice,
      "a replica refuses runs on a schema that it cannot serve": refused.every((it) => it.status === 503),
      "a start on such a schema fails, and says why": start.status === 1 && start.stderr.includes(REFUSAL),
    },
  };
}
