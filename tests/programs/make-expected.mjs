// Runs every TOPIC/NAME.js beside this file in Node and writes the answers to expected.json.
// With --check, writes nothing and fails if that file differs.
import { spawnSync } from "node:child_process";
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { runInThisContext } from "node:vm";

const ENVIRONMENT = { TZ: "UTC", LC_ALL: "en_US.UTF-8" };
const EXPECTED = join(import.meta.dirname, "expected.json");

/**
 * Runs one program in sloppy mode and returns its entry in expected.json.
 * @param {string} name TOPIC/NAME
 * @returns {Promise<string>}
 */
async function entry(name) {
  const filename = join(import.meta.dirname, `${name}.js`);
  /** @type {unknown} */
  const program = runInThisContext(readFileSync(filename, "utf8"), { filename });
  if (typeof program !== "function") throw new Error(`${name} is not a function`);
  /** @type {unknown} */
  const value = await Reflect.apply(program, undefined, []);
  if (typeof value !== "object" || value === null) throw new Error(`${name} must return an object or an array`);
  return `  ${JSON.stringify(name)}: ${JSON.stringify(value)}`;
}

async function main() {
  const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values;
  if (!check && !process.version.startsWith("v26.")) throw new Error(`Write with Node 26, not ${process.version}`);
  const names = globSync("*/*.js", { cwd: import.meta.dirname }).map((file) => file.slice(0, -".js".length));
  /** @type {string[]} */
  const entries = [];
  for (const name of names.sort()) entries.push(await entry(name));
  const text = `{\n${entries.join(",\n")}\n}\n`;
  if (!check) {
    writeFileSync(EXPECTED, text);
    return;
  }
  const committed = readFileSync(EXPECTED, "utf8");
  if (committed === text) return;
  console.error("expected.json is out of date. Run: node tests/programs/make-expected.mjs");
  for (const line of entries.filter((line) => !committed.includes(line))) console.error(line);
  process.exitCode = 1;
}

if (Object.entries(ENVIRONMENT).every(([key, value]) => process.env[key] === value)) {
  await main();
} else {
  // Node fixes its default locale at start-up, so setting it takes a new process.
  const env = { ...process.env, ...ENVIRONMENT };
  process.exitCode = spawnSync(process.execPath, process.argv.slice(1), { env, stdio: "inherit" }).status ?? 1;
}
