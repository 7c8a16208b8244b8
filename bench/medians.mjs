// Runs compare.mjs three times, and prints the medians as a table. Usage: node medians.mjs PATH/TO/errand [driver options]
import { execFileSync } from "node:child_process";

const compare = [`${import.meta.dirname}/compare.mjs`, ...process.argv.slice(2)];
const rounds = [1, 2, 3].map(() => JSON.parse(execFileSync("node", compare, { encoding: "utf8" })));

/** @type {Record<string, (row: any) => number | undefined>} */
const COLUMNS = {
  "Peer, cost": ({ peer }) => peer.cpu_ms_per_run ?? peer.rss_kb_per_parked_run,
  Errand: ({ errand }) => errand.cpu_ms_per_run ?? errand.rss_kb_per_parked_run,
  "Of which Postgres": ({ errand }) => errand.of_which_children_ms,
  "Times cheaper": (row) => row.times_cheaper,
  "Peer, p99 ms": ({ peer }) => peer.p99_ms,
  "Errand, p99 ms": ({ errand }) => errand.p99_ms,
};

/** @param {(string | number)[]} cells */
const print = (cells) => console.log(`| ${cells.join(" | ")} |`);
print(["Program", ...Object.keys(COLUMNS), "Range of the ratio"]);
for (const name of Object.keys(rounds[0])) {
  const sorted = Object.values(COLUMNS).map((read) => rounds.map((it) => read(it[name]) ?? 0).sort((a, b) => a - b));
  print([`\`${name}\``, ...sorted.map((it) => Number(it[1].toPrecision(3))), `${sorted[3][0]} to ${sorted[3][2]}`]);
}
