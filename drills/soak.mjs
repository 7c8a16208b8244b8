// Many runs of every kind on one server, which must end as it began.

import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { read, send, tally, together, write } from "./support/load.mjs";
import { descriptors, memoryMib, percentile, round } from "./support/measure.mjs";
import { ROOMY, benchFile, prepareService } from "./support/service.mjs";

/** @import { Answer, Program } from "./support/load.mjs" */
/** @typedef {{ share: number, program: Program, expect: (answer: Answer) => boolean, hangsUp?: boolean }} Kind */

const CLIENTS = 16;
const USERS = 200;
const LIMITS = { ...ROOMY, cpu_ms: 200, memory_mib: 16, calls_per_run: 30 };
/** Errand closes a connection to a source once it has been idle for 50 to 100 s. */
const IDLE_MS = 130_000;

const succeeds = (/** @type {Answer} */ it) => it.ok;
const fails = (/** @type {RegExp} */ words) => (/** @type {Answer} */ it) =>
  it.status === 200 && !it.ok && words.test(it.text);
const review = fs.readFileSync(benchFile("programs/launch-review.js"), "utf8");

/**
 * Shares are of 1,000.
 * @type {Kind[]}
 */
const KINDS = [
  { share: 200, program: () => "return 1 + 1;", expect: succeeds },
  { share: 500, program: read, expect: succeeds },
  { share: 80, program: () => review, expect: succeeds },
  { share: 80, program: write(), expect: succeeds },
  { share: 10, program: write({ mode: "refuse" }), expect: fails(/422/) },
  { share: 40, program: () => "throw new Error('on purpose');", expect: fails(/on purpose/) },
  { share: 20, program: () => "return (;", expect: fails(/SyntaxError/) },
  { share: 30, program: () => "await codemode.lookup_absence({ worker_id: 'nobody' });", expect: fails(/404/) },
  { share: 1, program: () => "for (;;);", expect: fails(/cpu_ms/) },
  {
    share: 9,
    program: () => "const kept = []; for (;;) kept.push(new Uint8Array(1 << 20).fill(1));",
    expect: fails(/memory/),
  },
  { share: 10, program: () => "for (;;) await codemode.lookup_me();", expect: fails(/calls_per_run/) },
  { share: 20, program: write({ ms: 200 }), expect: (it) => it.ok || it.text.startsWith("AbortError"), hangsUp: true },
];
const DECK = KINDS.flatMap((kind) => Array.from({ length: kind.share }, () => kind));
/** It has no factor in common with the deck's size, so every card comes once in each round. */
const STRIDE = 387;

/** @type {import("./support/scope.mjs").Drill} */
export async function soak(scope) {
  const { runs } = scope.settings;
  const service = await prepareService(scope);
  const server = await service.serve();
  await service.addTenant(server, "acme", LIMITS);
  const users = await together(USERS, (number) => service.user("acme", `user${number}`));

  /** The pool of connections to Postgres has a fixed bound, and keeps them for minutes. */
  async function open() {
    const [[postgres]] = await service.postgres.sql("SELECT count(*) FROM pg_stat_activity WHERE usename = 'errand'");
    return { postgres: Number(postgres), other: descriptors(server) - Number(postgres) };
  }
  const first = await send(server, users[0], () => "return 1;", { keepAlive: false });
  // By then the drill's own connections have closed.
  await sleep(6000);
  const before = await open();

  const sent = [{ id: first.id }];
  /** @type {Answer[]} */
  const unexpected = [];
  /** @type {number[]} */
  const memory = [];
  let [next, hungUp] = [0, 0];
  const began = performance.now();
  await together(CLIENTS, async () => {
    while (next < runs && !scope.signal.aborted) {
      const number = next++;
      if (number % Math.ceil(runs / 1000) === 0) memory.push(memoryMib(server));
      const { program, expect, hangsUp } = DECK[(number * STRIDE) % DECK.length];
      const hangUp = hangsUp ? new AbortController() : undefined;
      // It hangs up once its write has arrived, when the run has surely begun.
      const text = (/** @type {string} */ id) => {
        if (hangUp) service.notes.arrivals.once(id, () => hangUp.abort());
        return program(id);
      };
      const answer = await send(server, users[number % USERS], text, { signal: hangUp?.signal });
      sent.push({ id: answer.id });
      if (!expect(answer)) unexpected.push(answer);
      else if (answer.status === 0) hungUp++;
    }
  });
  const rate = runs / ((performance.now() - began) / 1000);

  const audit = await service.audited(sent);
  const writes = await service.writesOnRecord();
  let after = await open();
  for (const deadline = performance.now() + IDLE_MS; after.other > before.other && performance.now() < deadline;) {
    await sleep(1000);
    after = await open();
  }

  const fifths = [0, 1, 2, 3, 4].map((it) =>
    percentile(memory.slice((it * memory.length) / 5, ((it + 1) * memory.length) / 5), 50),
  );
  const [warm, late] = [fifths[1], fifths[4]];
  return {
    figures: {
      runs,
      runs_per_second: Math.round(rate),
      hung_up: hungUp,
      unexpected: tally(unexpected),
      mib_by_fifth: fifths.map(round),
      growth_percent: round((late / warm - 1) * 100),
      descriptors: { before, after },
      audit,
      writes,
    },
    conditions: {
      "every run ends as its program should": !unexpected.length,
      "no descriptor leaks": after.other <= before.other,
      "there is one audit row for each run": !audit.missing && audit.rows === audit.runs,
      "every write is on record, and was made once": !writes.off_record && !writes.twice,
    },
    targets: { "memory grows by no more than 10% after the warm-up": late <= warm * 1.1 },
  };
}
