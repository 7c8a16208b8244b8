// The twelve public documents, read without any of Errand's code.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import YAML from "js-yaml";
import { requiredPath, temporaryFolder } from "../support/environment.mjs";

const METHODS = ["get", "head", "post", "put", "patch", "delete", "options", "trace"];

/** How many operations each has. */
export const DOCUMENTS = {
  "rippling.yaml": 51,
  "gusto.yaml": 137,
  "bamboohr.yaml": 207,
  "xero-payroll-au.yaml": 32,
  "slack.swagger2.json": 174,
  "jira.yaml": 336,
  "stripe.yaml": 468,
  "github.json": 1234,
  "kubernetes.swagger2.json": 1123,
  "gitea.swagger2.json": 467,
  "librefang.json": 269,
  "digitalocean-multifile.tar.gz": 659,
};

/** The path of a document's root file. An archive is unpacked first. */
export function locate(name) {
  const file = path.join(requiredPath("SHARED"), "openapi", name);
  if (!name.endsWith(".tar.gz")) return file;
  const folder = temporaryFolder();
  execFileSync("tar", ["xzf", file, "-C", folder]);
  return path.join(folder, "specification/DigitalOcean-public.v2.yaml");
}

/** A document with each reference replaced by its target, so it may have cycles. */
function load(rootFile) {
  const files = new Map();
  const read = (file) => {
    if (!files.has(file)) {
      const text = fs.readFileSync(file, "utf8");
      files.set(
        file,
        file.endsWith(".json") ? JSON.parse(text) : YAML.load(text, { schema: YAML.CORE_SCHEMA, json: true }),
      );
    }
    return files.get(file);
  };
  const seen = new Set();
  const resolve = (value, file) => {
    if (typeof value?.$ref === "string") {
      const [relative, pointer = ""] = value.$ref.split("#");
      const other = relative ? path.resolve(path.dirname(file), relative) : file;
      const steps = decodeURIComponent(pointer).split("/").slice(1);
      const target = steps.reduce((at, step) => at[step.replaceAll("~1", "/").replaceAll("~0", "~")], read(other));
      assert.ok(target !== undefined, `${value.$ref} leads nowhere`);
      const { readOnly, writeOnly } = value;
      return readOnly || writeOnly ? { allOf: [resolve(target, other)], readOnly, writeOnly } : resolve(target, other);
    }
    if (value && typeof value === "object" && !seen.has(value)) {
      seen.add(value);
      for (const key of Object.keys(value)) {
        if (!["x-codeSamples", "examples"].includes(key)) value[key] = resolve(value[key], file);
      }
    }
    return value;
  };
  return resolve(read(rootFile), rootFile);
}

/** A document's operations, with Swagger 2.0's parameters and bodies in the form of OpenAPI 3. */
export function operations(file) {
  const root = load(file);
  const schemes = Object.values(root.components?.securitySchemes ?? root.securityDefinitions ?? {});
  const keys = schemes.filter((scheme) => scheme.type === "apiKey");
  return Object.entries(root.paths).flatMap(([route, item]) =>
    METHODS.filter((method) => item[method]).map((method) => {
      const operation = item[method];
      const listed = [...(item.parameters ?? []), ...(operation.parameters ?? [])];
      const parameters = [...new Map(listed.map((it) => [`${it.in} ${it.name}`, it])).values()];
      const parts = root.swagger
        ? fromSwagger(parameters, operation.consumes ?? root.consumes)
        : { parameters, body: operation.requestBody };
      const replies = successes(operation, root);
      return { method: method.toUpperCase(), path: route, keys, replies, ...parts };
    }),
  );
}

/** Each successful status, with its schema for each media type. */
function successes({ responses = {}, produces }, root) {
  const statuses = Object.keys(responses).filter((status) => status.startsWith("2"));
  return (statuses.length || !responses.default ? statuses : ["default"]).map((status) => {
    const { schema, content } = responses[status];
    const types = produces ?? root.produces ?? ["application/json"];
    return { status, content: schema ? Object.fromEntries(types.map((type) => [type, { schema }])) : content };
  });
}

function fromSwagger(all, consumes = ["application/json"]) {
  const styleOf = ({ collectionFormat }) => ({
    style: { ssv: "spaceDelimited", pipes: "pipeDelimited" }[collectionFormat],
    explode: collectionFormat === "multi",
  });
  const schemaOf = (it) => ({ ...it, required: [], ...(it.type === "file" && { type: "string", format: "binary" }) });
  const content = (types, media) => Object.fromEntries(types.map((type) => [type, media]));
  const whole = all.find((it) => it.in === "body");
  const fields = all.filter((it) => it.in === "formData");
  const parameters = all
    .filter((it) => it !== whole && !fields.includes(it))
    .map((it) => ({ ...it, ...styleOf(it), schema: schemaOf(it) }));
  if (whole) return { parameters, body: { required: whole.required, content: content(consumes, whole) } };
  if (!fields.length) return { parameters };

  const required = fields.filter((it) => it.required).map((it) => it.name);
  const byName = (describe) => Object.fromEntries(fields.map((it) => [it.name, describe(it)]));
  const schema = { type: "object", properties: byName(schemaOf), required, additionalProperties: false };
  // Swagger 2.0 allows `formData` only in these two types, whatever `consumes` says.
  const type = fields.some((it) => it.type === "file") ? "multipart/form-data" : "application/x-www-form-urlencoded";
  const types = [type, ...consumes.filter((it) => it.includes("form"))];
  const media = { schema, encoding: byName(styleOf) };
  return { parameters, body: { required: required.length > 0, content: content(types, media) } };
}
