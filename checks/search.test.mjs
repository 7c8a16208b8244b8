// For queries in users' words, `codemode.search` has the right function among its first five.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { DOCUMENTS, locate } from "./openapi/documents.mjs";
import { errand } from "./support/errand.mjs";

const LEAST_TOP_FIVE = 0.9;

/** Each line is a document, a query and the operations that answer it. */
function labelled(set) {
  const lines = fs.readFileSync(path.join(import.meta.dirname, "search", `${set}.tsv`), "utf8").split("\n");
  return lines
    .filter((line) => line && !line.startsWith("#"))
    .map((line) => line.split("\t"))
    .map(([document, query, answers]) => ({ document, query, answers: answers.split(" | ") }));
}

async function json(args, input) {
  const { status, stdout, stderr } = await errand(args, { input });
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

/** Adds to each row its first five results, and the place of the first right one or -1. */
async function search(document, rows, base) {
  const file = Object.keys(DOCUMENTS).find((name) => name.startsWith(document));
  assert.ok(file, `no document is called ${document}`);
  const source = ["--openapi", locate(file), "--base-url", base];
  const functions = await json(["functions", "--json", ...source]);
  const operations = new Map(functions.map((it) => [it.name, `${it.method} ${it.path}`]));
  const program = `
    const found = [];
    for (const query of ${JSON.stringify(rows.map((row) => row.query))}) {
      found.push((await codemode.search(query)).slice(0, 5).map((it) => it.name));
    }
    return found;`;
  // A search shows only what the program may call.
  const names = await json(["run", "--allow-writes", ...source, "-"], program);
  return rows.map((row, number) => {
    const found = names[number].map((name) => operations.get(name));
    return { ...row, found, place: found.findIndex((it) => row.answers.includes(it)) };
  });
}

for (const set of ["tuning", "held-out"]) {
  test(set, async (t) => {
    let calls = 0;
    const upstream = http.createServer((_, response) => response.end(String(++calls)));
    await once(upstream.listen(0, "127.0.0.1"), "listening");
    t.after(() => upstream.close());

    const results = [];
    for (const [document, rows] of Map.groupBy(labelled(set), (row) => row.document)) {
      results.push(...(await search(document, rows, `http://127.0.0.1:${upstream.address().port}`)));
    }
    assert.equal(calls, 0, "a search called the upstream");

    const misses = results.filter((it) => it.place < 0);
    // Whoever has seen the held-out misses will tune for them.
    if (set === "tuning") {
      for (const { document, query, found } of misses) t.diagnostic(`${document}: "${query}" gave ${found.join(", ")}`);
    }
    const topOne = results.filter((it) => it.place === 0).length / results.length;
    const topFive = (results.length - misses.length) / results.length;
    const percent = (rate) => `${(rate * 100).toFixed(1)}%`;
    t.diagnostic(`${results.length} queries: top-1 ${percent(topOne)}, top-5 ${percent(topFive)}`);
    assert.ok(topFive >= LEAST_TOP_FIVE, `top-5 is ${percent(topFive)}`);
  });
}
