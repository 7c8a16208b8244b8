// Runs fault drills against a built Errand. README.md gives each method.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

import { flood } from "./flood.mjs";
import { outage } from "./outage.mjs";
import { quota } from "./quota.mjs";
import { replicas } from "./replicas.mjs";
import { restore } from "./restore.mjs";
import { soak } from "./soak.mjs";
import { Scope } from "./support/scope.mjs";
import { upgrade } from "./upgrade.mjs";

/** @import { Drill, Settings } from "./support/scope.mjs" */

/** @type {Record<string, Drill>} */
const DRILLS = { replicas, outage, flood, quota, soak, restore, upgrade };

const USAGE = `Usage: node drills/run.mjs ERRAND [DRILL]... [OPTIONS]

Drills: ${Object.keys(DRILLS).join(", ")}. With none named, all run.

  --runs N          Runs in the soak [default: 200000]
  --samples N       Runs that are timed in the flood, and as many again in quiet [default: 2000]
  --memory-mib N    The server's memory in the flood [default: 1024]
  --old BINARY      An older Errand for the upgrade to start from
  --minutes N       The most that one drill may take [default: 5, and 60 for the soak]
  --ignore-targets  Report a missed target for speed or memory growth, but do not fail`;

function readArguments() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      runs: { type: "string", default: "200000" },
      samples: { type: "string", default: "2000" },
      "memory-mib": { type: "string", default: "1024" },
      old: { type: "string" },
      minutes: { type: "string" },
      "ignore-targets": { type: "boolean", default: false },
    },
  });
  const [errand, ...names] = positionals;
  if (!errand) throw new Error("Name the errand binary.");
  for (const name of names) if (!Object.hasOwn(DRILLS, name)) throw new Error(`There is no drill '${name}'.`);

  /** @param {"runs" | "samples" | "memory-mib" | "minutes"} option */
  const count = (option) => {
    if (!/^[1-9]\d*$/.test(values[option] ?? "")) throw new Error(`--${option} takes a whole number above 0.`);
    return Number(values[option]);
  };
  /** @param {string} file */
  const binary = (file) => {
    fs.accessSync(file, fs.constants.X_OK);
    return path.resolve(file);
  };
  /** @type {Settings} */
  const settings = {
    errand: binary(errand),
    old: values.old && binary(values.old),
    runs: count("runs"),
    samples: count("samples"),
    memoryMib: count("memory-mib"),
  };
  return {
    settings,
    names: names.length ? names : Object.keys(DRILLS),
    minutes: values.minutes === undefined ? undefined : count("minutes"),
    ignoresTargets: values["ignore-targets"],
  };
}

/** @type {ReturnType<typeof readArguments>} */
let asked;
try {
  asked = readArguments();
} catch (error) {
  console.error(`${/** @type {Error} */ (error).message}\n\n${USAGE}`);
  process.exit(2);
}

/** @type {PromiseWithResolvers<never>} */
const interruption = Promise.withResolvers();
/** @type {number | undefined} */
let interruptedStatus;
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => {
    interruptedStatus = 128 + os.constants.signals[signal];
    interruption.reject(new Error(`interrupted by ${signal}`));
  });
}
// A drill's background work may fail while the drill waits for something else.
/** @type {(reason: unknown) => void} */
let abandon;
process.on("unhandledRejection", (reason) => abandon(reason));

/** @param {Record<string, boolean>} claims */
const untrue = (claims) => Object.keys(claims).filter((it) => !claims[it]);

/** @param {string} name */
async function perform(name) {
  const scope = new Scope(asked.settings);
  const minutes = asked.minutes ?? (name === "soak" ? 60 : 5);
  /** @type {Promise<never>} */
  const abandoned = new Promise((_, reject) => (abandon = reject));
  sleep(minutes * 60_000, undefined, { signal: scope.signal }).then(
    () => abandon(new Error(`not done after ${minutes} min`)),
    () => {},
  );
  try {
    const {
      figures,
      conditions,
      targets = {},
    } = await Promise.race([DRILLS[name](scope), abandoned, interruption.promise]);
    const [failed, missed] = [untrue(conditions), untrue(targets)];
    if (failed.length) console.error(scope.logs());
    return { passed: !failed.length && (asked.ignoresTargets || !missed.length), failed, missed, ...figures };
  } catch (error) {
    console.error(scope.logs(), error);
    return { passed: false, failed: [`the drill did not finish: ${String(error).split("\n")[0]}`], missed: [] };
  } finally {
    await scope.close();
  }
}

let status = 0;
for (const drill of asked.names) {
  const began = performance.now();
  const result = await perform(drill);
  console.log(JSON.stringify({ drill, ...result, seconds: Math.round((performance.now() - began) / 1000) }));
  if (!result.passed) status = 1;
  if (interruptedStatus) break;
}
// An abandoned drill may still be waiting.
process.exit(interruptedStatus ?? status);
