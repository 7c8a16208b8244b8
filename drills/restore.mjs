// A dump of a running service is restored into new clusters.

import path from "node:path";
import { isDeepStrictEqual } from "node:util";

import { temporaryFolder } from "../checks/support/environment.mjs";
import { approveAndResume, read, send, tally, write } from "./support/load.mjs";
import { postgresProgram, startPostgres } from "./support/postgres.mjs";
import { prepareService } from "./support/service.mjs";

/** @import { Replica } from "./support/service.mjs" */

const TENANTS = ["acme", "globex"];

/** @type {import("./support/scope.mjs").Drill} */
export async function restore(scope) {
  const service = await prepareService(scope);
  const original = await service.serve();
  /** It writes before it pauses, and that write must not be made again. */
  const pausing = (/** @type {string} */ id) =>
    `await codemode.save({ id: "before-${id}" }); ${write({ risky: true })(id)}`;
  const tenants = await Promise.all(
    TENANTS.map(async (tenant) => {
      await service.addTenant(original, tenant, {});
      const user = await service.user(tenant, "ada");
      const { key } = await service.admin(original, `POST /tenants/${tenant}/keys`, { name: "drill" });
      return { tenant, user, key, paused: await send(original, user, pausing) };
    }),
  );
  await service.audited(tenants.map((it) => it.paused));

  /** Each tenant's part is read with that tenant's own API key. */
  const stateOf = (/** @type {Replica} */ replica) =>
    Promise.all([
      fetch(`${replica.origin}/.well-known/jwks.json`).then((it) => it.json()),
      ...tenants.flatMap(({ tenant, key }) =>
        ["", "/revisions", "/runs", "/approvals"].map((part) =>
          service.admin(replica, `GET /tenants/${tenant}${part}`, undefined, key),
        ),
      ),
    ]);
  const state = await stateOf(original);
  const dump = path.join(temporaryFolder(), "errand.dump");
  await scope.run(postgresProgram("pg_dump"), ["--format=custom", "--file", dump, service.postgres.url]);
  await original.child.stop("SIGKILL");
  await service.postgres.stop();

  /** @type {import("./support/scope.mjs").Report} */
  const report = { figures: { tenants: tenants.length }, conditions: {} };
  for (const owner of ["superuser", "ordinary_user"]) {
    const postgres = await startPostgres(scope, { isSuperuser: owner === "superuser" });
    const began = performance.now();
    const flags = ["--no-owner", "--no-privileges", "--exit-on-error"];
    await scope.run(postgresProgram("pg_restore"), [...flags, "--dbname", postgres.url, dump]);
    const replica = await service.serve({ databaseUrl: postgres.url });
    const readyMs = Math.ceil(performance.now() - began);

    const isSame = isDeepStrictEqual(await stateOf(replica), state);
    const reads = await Promise.all(tenants.map(({ user }) => send(replica, user, read)));
    const written = service.notes.seen.length;
    const resumed = await Promise.all(
      tenants.map(({ user, paused }) => approveAndResume(service, replica, user, paused)),
    );
    const ids = service.notes.seen.slice(written).map((it) => it.id);

    report.figures[owner] = { restored_and_ready_ms: readyMs, reads: tally(reads), resumed: tally(resumed) };
    Object.assign(report.conditions, {
      [`${owner}: tenants, API keys, signing keys, runs and approvals are the same`]: isSame,
      [`${owner}: the sources' credentials work`]: reads.every((it) => it.ok),
      [`${owner}: paused runs resume, and make only the writes that waited`]:
        resumed.every((it) => it.ok) && isDeepStrictEqual(ids.sort(), tenants.map((it) => it.paused.id).sort()),
    });
  }
  return report;
}
