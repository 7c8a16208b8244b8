// The declarations of every public document compile, and take the arguments and replies that the document allows.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { chooseMedia, plan } from "./openapi/calls.mjs";
import { DOCUMENTS, locate, operations } from "./openapi/documents.mjs";
import { merged, sample } from "./openapi/samples.mjs";
import { repository, temporaryFolder } from "./support/environment.mjs";
import { errand } from "./support/errand.mjs";
import { freeAddress } from "./support/network.mjs";
import { run } from "./support/process.mjs";

const REPLIES = { "required only": { full: false }, full: { full: true }, nulls: { full: true, nulls: true } };

async function output(command, file) {
  const source = ["--openapi", file, "--base-url", `http://${await freeAddress()}`, "--allow-writes"];
  const { status, stdout, stderr } = await errand([...command, ...source]);
  assert.equal(status, 0, stderr);
  return stdout;
}

/** Each statement has a line of its own, so that an error's line number says which one failed. */
async function assertCompiles(declarations, statements) {
  const cwd = temporaryFolder();
  const lines = statements.flatMap((it) => (it.isWrong ? [{ ...it, code: "// @ts-expect-error" }, it] : [it]));
  fs.writeFileSync(path.join(cwd, "codemode.d.ts"), declarations);
  fs.writeFileSync(path.join(cwd, "uses.ts"), lines.map((it) => it.code).join("\n"));
  const tsc = path.join(repository, "node_modules/.bin/tsc");
  const args = ["--strict", "--noEmit", "--pretty", "false", "codemode.d.ts", "uses.ts"];
  const { status, stdout, stderr } = await run(tsc, args, { cwd });
  const errors = stdout.split(/\n(?=\S)/).map((error) => {
    const told = error.trim().split("\n");
    const where = lines[/^uses\.ts\((\d+)/.exec(error)?.[1] - 1]?.label ?? "declarations";
    return `${where}: ${[...new Set([told[0], told.at(-1)])].map((line) => line.trim().slice(0, 300)).join(" … ")}`;
  });
  assert.ok(status === 0, `${errors.length} errors:\n${errors.slice(0, 30).join("\n")}${stderr}`);
}

/** Values are written as literals, so that a property missing from a declaration is an error too. */
function uses(name, operation, document) {
  const callee = `codemode[${JSON.stringify(name)}]`;
  const call = (args) => `${callee}(${Object.keys(args).length ? JSON.stringify(args) : ""});`;
  const reply = (value) => `(${JSON.stringify(value)}) satisfies Awaited<ReturnType<typeof ${callee}>>;`;
  const statements = [];
  const add = (what, code, isWrong = false) => statements.push({ label: `${name} (${what})`, code, isWrong });

  const [least, most] = [false, true].map((full) => plan(operation, document, full));
  add("required arguments", call(least.args));
  add("all arguments", call(most.args));
  const inPath = least.parameters.find((it) => it.in === "path" && it.schema?.type === "string");
  if (inPath) {
    add("argument of the wrong type", call({ ...least.args, [inPath.name]: [[true]] }), true);
    add("missing argument", call({ ...least.args, [inPath.name]: undefined }), true);
  }

  for (const { status, content } of operation.replies) {
    const media = chooseMedia(content);
    const schema = merged(media?.schema);
    // Other replies are text or bytes, whose shape is Errand's and not the document's.
    if (media?.kind !== "json" || !media.schema || schema.format === "binary" || schema.type === "file") continue;
    for (const [what, options] of Object.entries(REPLIES)) {
      add(`reply ${status}, ${what}`, reply(sample(media.schema, { ...options, reply: true })));
    }
    const text = Object.entries(schema.properties ?? {}).find(([, it]) => it.type === "string" && !it.writeOnly);
    if (text && operation.replies.length === 1 && !schema.oneOf && !schema.anyOf) {
      const value = sample(media.schema, { full: false, reply: true });
      add("reply of the wrong type", reply({ ...value, [text[0]]: [[true]] }), true);
    }
  }
  return statements;
}

for (const [document, count] of Object.entries(DOCUMENTS)) {
  test(`the declarations agree with ${document}`, async (t) => {
    const file = locate(document);
    const [declarations, listed] = await Promise.all([output(["types"], file), output(["functions", "--json"], file)]);
    const names = new Map(JSON.parse(listed).map((it) => [`${it.method} ${it.path}`, it.name]));
    const all = operations(file);
    assert.equal(all.length, count);
    const statements = all.flatMap((it) => uses(names.get(`${it.method} ${it.path}`), it, document));
    const wrong = statements.filter((it) => it.isWrong).length;
    t.diagnostic(`${statements.length - wrong} valid uses, ${wrong} wrong ones`);
    assert.ok(wrong > 0, "declarations that accept anything would pass");
    await assertCompiles(declarations, statements);
  });
}
