// Errand with all that it needs: a Postgres, an issuer, an API to read and one to write.

import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { SignJWT, exportJWK, generateKeyPair } from "jose";

import { repository, temporaryFolder } from "../../checks/support/environment.mjs";
import { freeAddress } from "../../checks/support/network.mjs";
import { keyOf, startNotes } from "../../checks/support/notes.mjs";
import { until } from "../../checks/support/process.mjs";
import { startPostgres } from "./postgres.mjs";

/** @import { Answer } from "./load.mjs" */
/** @import { Scope } from "./scope.mjs" */
/** @typedef {Awaited<ReturnType<typeof prepareService>>} Service */
/** @typedef {Awaited<ReturnType<Service["serve"]>>} Replica */
/** @typedef {{ address?: string, binary?: string, databaseUrl?: string, args?: string[] }} ReplicaOptions */

const ISSUER = "https://id.example";

/** Limits that no drill's load comes to. */
export const ROOMY = {
  runs_per_minute: 1_000_000,
  calls_per_minute: 100_000_000,
  tenant_runs_per_minute: 1_000_000,
  tenant_calls_per_minute: 100_000_000,
};

/** @param {string} file */
export const benchFile = (file) => path.join(repository, "bench", file);

/** @param {{ origin: string }} replica */
export const isReady = ({ origin }) =>
  fetch(`${origin}/readyz`).then(
    (it) => it.ok,
    () => false,
  );

/**
 * Starts everything but Errand. `origin` is kept free for a load balancer.
 * @param {Scope} scope
 */
export async function prepareService(scope) {
  const postgres = await startPostgres(scope);
  const notes = await startNotes(scope);
  const [hrAddress, bearer] = [await freeAddress(), randomBytes(16).toString("hex")];
  const hr = scope.start(process.execPath, [
    benchFile("backend.mjs"),
    "--port",
    hrAddress.split(":")[1],
    "--token",
    bearer,
  ]);
  await hr.ready(() => hr.stderr.includes("backend on"));

  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const jwks = { keys: [await exportJWK(publicKey)] };
  const origin = `http://${await freeAddress()}`;
  const cwd = temporaryFolder();
  const env = {
    ERRAND_MASTER_KEY: randomBytes(32).toString("base64"),
    ERRAND_ADMIN_KEY: randomBytes(24).toString("hex"),
  };

  /** @param {ReplicaOptions & { address: string }} options */
  function launch({ address, binary = scope.settings.errand, databaseUrl = postgres.url, args = [] }) {
    const common = [
      "--listen",
      address,
      "--public-url",
      origin,
      "--allow-private",
      "127.0.0.1/32",
      "--data-dir",
      temporaryFolder(),
    ];
    return scope.start(binary, ["serve", ...common, ...args], { cwd, env: { ...env, DATABASE_URL: databaseUrl } });
  }

  /**
   * Starts a replica. To start it again, pass it as the options.
   * @param {ReplicaOptions} [options]
   */
  async function serve(options = {}) {
    const address = options.address ?? (await freeAddress());
    const replica = { ...options, address, origin: `http://${address}`, child: launch({ ...options, address }) };
    await replica.child.ready(() => isReady(replica));
    return replica;
  }

  /**
   * Makes a tenant whose users may read `hr` and write `notes`. A risky note needs approval.
   * @param {{ origin: string, binary?: string }} replica
   * @param {string} tenant
   * @param {Record<string, number>} limits
   */
  async function addTenant({ origin, binary = scope.settings.errand }, tenant, limits) {
    const sources = {
      hr: { openapi: benchFile("backend.openapi.json"), base_url: `http://${hrAddress}`, flat: true, auth: { bearer } },
      notes: { ...notes.tenant.sources.notes, timeout_ms: 30_000 },
    };
    const { members, grants } = notes.tenant.roles.all;
    const roles = { all: { members, grants: [...grants, { functions: ["hr.*"] }] } };
    const issuers = [{ issuer: ISSUER, audience: tenant, jwks }];
    const file = path.join(cwd, `${tenant}.json`);
    fs.writeFileSync(file, JSON.stringify({ tenant, issuers, sources, roles, limits }));
    await scope.run(binary, ["apply", file], { cwd, env: { ...env, ERRAND_URL: origin } });
  }

  /** @type {(tenant: string, subject: string) => Promise<import("./load.mjs").User>} */
  const user = async (tenant, subject) => {
    const claims = new SignJWT({ iss: ISSUER, aud: tenant, sub: subject }).setProtectedHeader({ alg: "ES256" });
    const token = await claims.setExpirationTime("1d").sign(privateKey);
    return { tenant, issuer: ISSUER, subject, token };
  };

  /** @type {(at: { origin: string }, line: string, body?: unknown, key?: string) => Promise<any>} */
  const admin = async (at, line, body, key = env.ERRAND_ADMIN_KEY) => {
    const [method, route] = line.split(" ");
    const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
    const response = await fetch(`${at.origin}/admin/v1${route}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${line} got ${response.status}: ${text}`);
    return text && JSON.parse(text);
  };

  /**
   * Waits until every replica has heard of a tenant.
   * @param {{ origin: string }[]} replicas
   * @param {string} tenant
   */
  async function untilKnown(replicas, tenant) {
    for (const { origin } of replicas) {
      const metadata = `${origin}/.well-known/oauth-protected-resource/t/${tenant}/mcp`;
      await until(`${origin} to know ${tenant}`, async () => (await fetch(metadata)).ok);
    }
  }

  /** Compares the writes that the API saw with the record of writes. */
  async function writesOnRecord() {
    const rows = await postgres.sql(
      "SELECT run, number FROM writes WHERE fate IN ('applied', 'unknown') OR status IS NOT NULL",
    );
    const recorded = new Set(rows.map(([run, number]) => keyOf(run, Number(number))));
    return {
      seen: notes.seen.length,
      twice: notes.seen.length - new Set(notes.seen.map((it) => it.id)).size,
      off_record: notes.seen.filter((it) => !recorded.has(String(it.key).slice(-12))).length,
    };
  }

  /**
   * Compares these runs with the audit log, once it has them all or has had 30 s to.
   * @param {Pick<Answer, "id">[]} runs
   */
  async function audited(runs) {
    for (const deadline = performance.now() + 30_000; ;) {
      const rows = await postgres.sql(
        "SELECT substring(detail FROM '// (run-[0-9]+)'), count(*) FROM audit WHERE action IS NULL GROUP BY 1",
      );
      const counts = new Map(rows.map(([id, count]) => [id, Number(count)]));
      const missing = runs.filter((it) => !counts.has(it.id)).length;
      if (missing && performance.now() < deadline) await sleep(1000);
      else {
        const total = counts.values().reduce((sum, it) => sum + it, 0);
        // A suspended user's refusal is recorded without its program, and so without a number.
        const repeated = counts
          .entries()
          .filter(([id, count]) => id && count > 1)
          .toArray().length;
        return { runs: runs.length, rows: total, missing, repeated };
      }
    }
  }

  return { origin, postgres, notes, launch, serve, addTenant, user, admin, untilKnown, writesOnRecord, audited };
}
