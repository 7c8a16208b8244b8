// The wall time and peak memory of importing OpenAPI documents, and how both grow with a document's size.
//
//   node bench/import.mjs ERRAND [DOCUMENT...]
//
// It needs Linux and GNU time. Each figure is the median of five runs of `errand functions`, start-up included.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import YAML from "js-yaml";

const RUNS = 5;
const TYPICAL_RESOURCES = 100;

const [errand, ...documents] = process.argv.slice(2);
if (!errand) {
  console.error("usage: node bench/import.mjs ERRAND [DOCUMENT...]");
  process.exit(2);
}

function measure(file, label = path.basename(file)) {
  const command = [errand, "functions", "--json", "--openapi", file, "--base-url", "http://127.0.0.1:9100"];
  const runs = Array.from({ length: RUNS }, () => {
    const started = performance.now();
    const run = spawnSync("time", ["-f", "%M", ...command], { encoding: "utf8", maxBuffer: 1 << 28 });
    const ms = performance.now() - started;
    if (run.status !== 0) throw new Error(`${file}: ${run.error ?? run.stderr}`);
    const mb = (Number(run.stderr.trim().split("\n").at(-1)) * 1024) / 1e6;
    return { ms, mb, count: JSON.parse(run.stdout).length };
  });
  const median = (key) => runs.map((run) => run[key]).sort((a, b) => a - b)[RUNS >> 1];
  const [ms, mb] = [median("ms"), median("mb")];
  const size = (fs.statSync(file).size / 1e6).toFixed(2);
  console.log(`| ${label} | ${size} | ${runs[0].count} | ${ms.toFixed(0)} | ${mb.toFixed(0)} |`);
  return { ms, mb };
}

/** Four operations for each resource, whose types refer to one another in one long cycle. */
function generated(resources) {
  const [paths, schemas] = [{}, {}];
  const to = (index) => ({ $ref: `#/components/schemas/Thing${index % resources}` });
  const content = (schema) => ({ description: "The thing.", content: { "application/json": { schema } } });
  for (let index = 0; index < resources; index++) {
    const field = (_, number) => [`field_${number}`, { type: "string", description: `Field ${number} of the thing.` }];
    const properties = { ...Object.fromEntries(Array.from({ length: 20 }, field)), parent: to(index + 1) };
    schemas[`Thing${index}`] = { type: "object", required: ["field_0"], properties };
    const operation = (verb, reply, more) => ({
      operationId: `${verb}_thing_${index}`,
      description: `Does what it says to a thing of kind ${index}. `.repeat(6),
      responses: { 200: content(reply) },
      ...more,
    });
    const parameter = (name, place) => ({ name, in: place, schema: { type: "string" } });
    const parameters = ["cursor", "sort", "query"].map((name) => parameter(name, "query"));
    paths[`/things${index}`] = {
      get: operation("list", { type: "array", items: to(index) }, { parameters }),
      post: operation("create", to(index), { requestBody: content(to(index)) }),
    };
    paths[`/things${index}/{id}`] = {
      parameters: [parameter("id", "path")],
      get: operation("get", to(index)),
      put: operation("update", to(index), { requestBody: content(to(index)) }),
    };
  }
  return { openapi: "3.0.3", info: { title: "Things", version: "1" }, paths, components: { schemas } };
}

console.log("| Document | Size, MB | Functions | Wall time, ms | Peak memory, MB |\n| --- | --- | --- | --- | --- |");
for (const document of documents) measure(document);

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "errand-import-"));
process.on("exit", () => fs.rmSync(folder, { recursive: true }));
const formats = { json: (it) => JSON.stringify(it, null, 2), yaml: (it) => YAML.dump(it, { noRefs: true }) };
const growth = Object.entries(formats).map(([name, format]) => {
  const [typical, large] = [1, 10].map((times) => {
    const file = path.join(folder, `${times}.${name}`);
    fs.writeFileSync(file, format(generated(TYPICAL_RESOURCES * times)));
    return measure(file, `generated ${name} × ${times}`);
  });
  const ratio = (key) => (large[key] / typical[key]).toFixed(1);
  return `Ten times the ${name} takes ${ratio("ms")} times the time and ${ratio("mb")} times the memory.`;
});
console.log(`\n${growth.join("\n")}`);
