// A Postgres cluster of the drill's own, on a socket in a folder that is closed to other users.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/** @import { Scope } from "./scope.mjs" */
/** @typedef {Awaited<ReturnType<typeof startPostgres>>} Postgres */

const NOBODY = 65534;

/**
 * Debian keeps these off the PATH.
 * @param {string} name
 */
export function postgresProgram(name) {
  const installed = fs
    .globSync("/usr/lib/postgresql/*/bin/initdb")
    .sort(new Intl.Collator("en", { numeric: true }).compare);
  return installed.length ? path.join(path.dirname(installed[installed.length - 1]), name) : name;
}

/**
 * Gives an empty database. Its owner, `errand`, is a superuser unless `isSuperuser` is false.
 * @param {Scope} scope
 */
export async function startPostgres(scope, { isSuperuser = true } = {}) {
  // Postgres refuses to run as root, and no other user can enter the checks' own temporary folder.
  const uid = process.getuid?.() === 0 ? NOBODY : undefined;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "errand-drill-"));
  scope.after(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  if (uid) fs.chownSync(folder, uid, uid);
  const data = path.join(folder, "data");
  const options = { cwd: folder, uid, env: { PGPORT: "5432" } };
  const flags = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"];
  await scope.run(postgresProgram("initdb"), [...flags, data], options);

  async function launch() {
    const args = ["-D", data, "-k", folder, "-c", "listen_addresses="];
    const child = scope.start(postgresProgram("postgres"), args, { ...options, stopWith: "SIGQUIT" });
    await child.ready(() => child.stderr.includes("ready to accept connections"));
    return child;
  }
  let server = await launch();

  /** @type {(user: string, database?: string) => string} */
  const urlOf = (user, database = "errand") => `postgres:///${database}?host=${folder}&port=5432&user=${user}`;

  /** Gives rows of text, whatever row-level security would hide. */
  const sql = async (/** @type {string} */ input, url = urlOf("postgres")) => {
    const output = await scope.run(postgresProgram("psql"), ["-XqAt", "-v", "ON_ERROR_STOP=1", url], { input });
    return output
      .split("\n")
      .filter(Boolean)
      .map((row) => row.split("|"));
  };
  const setUp = `CREATE ROLE errand LOGIN ${isSuperuser ? "SUPERUSER" : ""}; CREATE DATABASE errand OWNER errand`;
  await sql(setUp, urlOf("postgres", "postgres"));

  return {
    url: urlOf("errand"),
    sql,
    /** An immediate shutdown, as in a crash. */
    stop: () => server.stop("SIGQUIT"),
    start: async () => void (server = await launch()),
  };
}
