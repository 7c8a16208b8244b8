// Runs that write, while replicas are killed, clients hang up and send again, and the API hangs and fails.
// The seed fixes the programs and the faults. The machine decides just where each fault lands.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { SignJWT, exportJWK, generateKeyPair } from "jose";

import { post } from "./support/mcp.mjs";
import { keyOf, startNotes } from "./support/notes.mjs";
import { until } from "./support/process.mjs";
import { startCluster } from "./support/replicas.mjs";

const SEED = process.env.SEED ?? "1";
const RUNS = 600;
const CLIENTS = 40;

const sha256 = (value) => createHash("sha256").update(JSON.stringify(value));

/** Gives whole numbers below a bound. */
function dice(name) {
  let thrown = 0;
  return (bound) => sha256([SEED, name, thrown++]).digest().readUInt32BE() % bound;
}

/** A run whose writes were all surely refused may run again, so the first is one that the API takes. */
function program(run, roll) {
  let made = 0;
  const write = () => {
    const mode = ["refuse", "hang", "drop", "fail"][made ? roll(24) : 1 + roll(24)] ?? "ok";
    const note = { id: `${run}-${made++}`, mode, ms: roll(60), ...(made > 1 && !roll(8) && { risky: true }) };
    return `codemode.save(${JSON.stringify(note)})`;
  };
  const step = () => {
    const writes = Array.from({ length: 1 + roll(3) }, write);
    const pause = `await new Promise((wake) => setTimeout(wake, ${roll(60) ? roll(80) : 20_000}));`;
    return `await Promise.${["all", "race"][roll(6)] ?? "allSettled"}([${writes}]); ${pause}`;
  };
  return `${Array.from({ length: 1 + roll(3) }, step).join("\n")} return ${run};`;
}

test(`${RUNS} runs under faults write nothing twice, nothing off the record, and report truly`, async (t) => {
  const { seen, tenant } = await startNotes(t);
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const issuers = [{ issuer: "https://id.example", audience: "e", jwks: { keys: [await exportJWK(publicKey)] } }];
  const limits = { answer_ms: 10_000, runs_per_minute: 100_000, calls_per_minute: 100_000, pending_approvals: 1000 };
  const cluster = await startCluster(t, async () => [{ ...tenant, issuers, limits }]);
  const token = await new SignJWT({ iss: issuers[0].issuer, aud: "e", sub: "ada" })
    .setProtectedHeader({ alg: "ES256" })
    .setExpirationTime("1h")
    .sign(privateKey);
  const endpoint = { url: `${cluster.origin}/t/acme/mcp`, token };
  const counts = { kills: 0, disconnects: 0, duplicates: 0, resumes: 0 };
  const answers = [];

  /** Gives the answer's blocks, or nothing if the connection broke. */
  async function send(args, signal) {
    const message = { id: 1, method: "tools/call", params: { name: "code", arguments: args } };
    const reply = await post({ ...endpoint, signal }, message)
      .then((response) => response.json())
      .catch(() => undefined);
    if (!reply) return void counts.disconnects++;
    const blocks = reply.result.content.map((it) => it.text);
    answers.push(blocks.join("\n"));
    return blocks;
  }

  async function sendUntilAnswered(args, roll) {
    const twin = roll(4) ? undefined : sleep(roll(150)).then(() => send(args));
    let blocks = await send(args, roll(3) ? undefined : AbortSignal.timeout(roll(250)));
    blocks ??= await until("an answer", () => send(args));
    await twin;
    return blocks;
  }

  async function client(run) {
    const roll = dice(run);
    let [first] = await sendUntilAnswered({ code: program(run, roll) }, roll);
    while (first.includes("pending_approval")) {
      const { handle, url } = JSON.parse(first);
      const route = `/tenants/acme/approvals/${url.split("/").at(-1)}`;
      const { writes, is_decided } = await cluster.admin(route);
      const verdicts = Object.groupBy(
        writes.map((it) => it.number),
        () => (roll(3) ? "approve" : "reject"),
      );
      if (!is_decided) await cluster.admin(route, verdicts);
      counts.resumes++;
      [first] = await sendUntilAnswered({ resume: handle }, roll);
    }
  }

  let next = 0;
  const replicas = [await cluster.add(), await cluster.add(), await cluster.add()];
  const killer = async () => {
    for (const roll = dice("killer"); next < RUNS; counts.kills++) {
      await sleep(300 + roll(2000));
      const victim = roll(replicas.length);
      await replicas[victim].stop("SIGKILL");
      replicas[victim] = await cluster.add();
    }
  };
  const clients = Array.from({ length: CLIENTS }, async () => {
    while (next < RUNS) await client(next++);
  });
  await Promise.all([killer(), ...clients]);

  const records = await until("every run to end", async () => {
    const all = [];
    for (let cursor = ""; cursor !== undefined;) {
      const page = await cluster.admin(`/tenants/acme/receipts?limit=200${cursor}`);
      all.push(...page.items);
      cursor = page.next_cursor ? `&cursor=${page.next_cursor}` : undefined;
    }
    return all.every((it) => it.state !== "running") && all;
  });

  const byId = new Map(seen.map((it) => [it.id, it]));
  assert.deepEqual(
    seen.filter((it) => byId.get(it.id) !== it),
    [],
    "written twice",
  );
  const isTrue = {
    applied: (note) => note?.mode === "ok",
    // By the API, or by whoever was asked to approve it.
    refused: (note) => !note || note.mode === "refuse",
    not_sent: (note) => !note,
    unknown: () => true,
  };
  const unrecorded = new Map(seen.map((it) => [it.key.slice(-12), it]));
  const fates = { applied: 0, refused: 0, not_sent: 0, unknown: 0 };
  for (const { id, writes } of records) {
    for (const { number, fate } of writes) {
      const note = unrecorded.get(keyOf(id, number));
      assert.ok(isTrue[fate](note), `write ${number} of run ${id} is on record as ${fate}: ${JSON.stringify(note)}`);
      unrecorded.delete(keyOf(id, number));
      fates[fate]++;
    }
  }
  assert.deepEqual([...unrecorded.values()], [], "not on record");

  let reported = 0;
  for (const answer of answers) {
    counts.duplicates += answer.includes("NOT RUN AGAIN");
    // A run that applied nothing leaves its program free to run again.
    const isFinal = /: (applied|outcome unknown)/.test(answer);
    for (const [, id, fate] of answer.matchAll(/^\d+\. save\(\{"id":"(.*?)".*\): (applied|refused|not sent)/gm)) {
      assert.ok(!isFinal || isTrue[fate.replace(" ", "_")](byId.get(id)), `${id} is not ${fate}:\n${answer}`);
      reported++;
    }
  }
  const lost = records.filter((it) => it.state === "lost").length;
  const figures = { ...counts, ...fates, lost, reported, writes: seen.length };
  t.diagnostic(JSON.stringify(figures));
  for (const [name, count] of Object.entries(figures)) assert.ok(count > 0, `the test came to no ${name}`);
});
