// The arguments for an operation, placed as Errand's documentation says, and what they mean in the document's terms.

import { merged, sample } from "./samples.mjs";

/** The media types in the order in which Errand prefers them. */
const KINDS = {
  json: /^application\/(.*\+)?json|^text\/json|^\*\/\*/,
  form: /^application\/x-www-form-urlencoded/,
  multipart: /^multipart\//,
  raw: /./,
};

export const kindOf = (type) => Object.keys(KINDS).find((kind) => KINDS[kind].test(type));

/** Whether the host sets a parameter, so that a program cannot. */
function isWithheld({ name, in: place }, operation, document) {
  // OpenAPI says that header parameters with these names are ignored.
  if (place === "header" && /^(accept|content-type|authorization)$/i.test(name)) return true;
  // Slack describes its credential as an ordinary parameter.
  if (document.startsWith("slack") && name === "token") return true;
  return operation.keys.some((key) => key.in === place && key.name.toLowerCase() === name.toLowerCase());
}

export function chooseMedia(content = {}) {
  const rank = (type) => {
    const order = Object.keys(KINDS).indexOf(kindOf(type));
    return order * 3 + (/^application\/json(;|$)/.test(type) ? 0 : type.includes("/merge-patch") ? 1 : 2);
  };
  const [type] = Object.keys(content).sort((a, b) => rank(a) - rank(b));
  return type && { type, kind: kindOf(type), ...content[type] };
}

/** The object that a body is, unless it is a choice between shapes, a map, or no object. */
function plainObject(schema) {
  const whole = merged(schema);
  const shapes = (whole.oneOf ?? whole.anyOf ?? []).filter((it) => it.type !== "null").map(merged);
  if (shapes.length === 1) return plainObject({ allOf: [{ ...whole, oneOf: undefined, anyOf: undefined }, shapes[0]] });
  const hasShape = (it) => (it.type ?? "object") !== "object" || Object.keys(it.properties ?? {}).length > 0;
  if (shapes.some(hasShape) || ![whole.type ?? "object"].flat().includes("object")) return undefined;
  const listed = [...Object.keys(whole.properties ?? {}), ...whole.required];
  const names = listed.filter((name) => !merged(whole.properties?.[name]).readOnly);
  return names.length || whole.additionalProperties === false ? { names } : undefined;
}

export function plan(operation, document, full) {
  const places = ["path", "query", "header", "cookie"];
  const variables = [...operation.path.matchAll(/\{(.*?)\}/g)].map(([, name]) => name);
  const declared = operation.parameters.filter((it) => it.in !== "path" || variables.includes(it.name));
  const undeclared = variables.filter((name) => !declared.some((it) => it.in === "path" && it.name === name));
  const offered = [...declared, ...undeclared.map((name) => ({ name, in: "path" }))]
    .filter((it) => !isWithheld(it, operation, document))
    .sort((a, b) => places.indexOf(a.in) - places.indexOf(b.in));

  const [args, taken, parameters] = [{}, new Set(), []];
  for (const parameter of offered) {
    const argument = taken.has(parameter.name) ? `${parameter.in}_${parameter.name}` : parameter.name;
    taken.add(argument);
    if (!full && !parameter.required && parameter.in !== "path") continue;
    const schema = parameter.schema ?? Object.values(parameter.content ?? {})[0]?.schema;
    args[argument] = sample(schema, { full, ...(parameter.in === "header" && { text: "a b;c=d" }) });
    parameters.push({ ...parameter, value: args[argument] });
  }

  const media = chooseMedia(operation.body?.content);
  if (!media || (!full && !operation.body.required)) return { args, parameters, media };
  let value = media.kind === "raw" ? "<raw>é\r\n</raw>" : sample(media.schema, { full });
  // Jira describes one form as a string, which no form can be. Its prose names the field.
  if (media.kind === "multipart" && typeof value === "string") value = { file: value };
  const object = media.kind === "raw" ? undefined : plainObject(media.schema);
  if (object && media.kind !== "json") {
    object.names = object.names.filter((name) => !isWithheld({ name, in: "formData" }, operation, document));
    if (!object.names.includes("token")) delete value.token;
  }
  Object.assign(args, object && !object.names.some((name) => taken.has(name)) ? value : { body: value });
  return { args, parameters, media, value };
}
