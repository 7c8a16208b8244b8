// Values that a JSON Schema allows.

/** Every character that means something in a URL or a form, and one beyond ASCII. */
const AWKWARD = "a/b c&d=e?f#g%2F+é;";
const DEEPEST_OPTIONAL = 3;
const DEEPEST = 12;

/** One schema that says what a schema and its `allOf` say together. */
export function merged(schema = {}) {
  const { allOf = [], ...own } = schema;
  return Array.isArray(allOf) ? [...allOf.map((part) => merged(part)), own].reduce(combine, {}) : own;
}

function combine(a, b) {
  const properties = { ...a.properties };
  for (const [name, schema] of Object.entries(b.properties ?? {})) {
    properties[name] = Object.hasOwn(properties, name) ? { allOf: [properties[name], schema] } : schema;
  }
  const required = [a.required, b.required].filter(Array.isArray).flat();
  return { ...a, ...b, required, ...((a.properties || b.properties) && { properties }) };
}

/**
 * With `full`, optional properties are given too, lists have two items, and the last alternative is taken.
 * A `reply` has the read-only properties instead of the write-only ones. With `nulls`, a member that may be null is.
 * @param {{ full: boolean, text?: string, reply?: boolean, nulls?: boolean }} options
 */
export function sample(given, options, depth = 0) {
  const { oneOf, anyOf, ...schema } = merged(given);
  const { full, text = AWKWARD } = options;
  const alternatives = (oneOf ?? anyOf ?? []).filter((it) => it.type !== "null");
  const isRich = full && depth < DEEPEST_OPTIONAL;
  if (depth > DEEPEST) throw new Error("the schema allows no finite value");
  if (options.nulls && depth > 0 && allowsNull(given)) return null;
  if (alternatives.length) return sample(combine(schema, merged(alternatives.at(isRich ? -1 : 0))), options, depth);

  const named = [schema.type].flat().find((it) => it && it !== "null");
  const type = named ?? (schema.properties || schema.required.length ? "object" : schema.items ? "array" : "string");
  const choices = "const" in schema ? [schema.const] : schema.enum?.filter((it) => it !== null);
  if (choices?.length && type !== "array") {
    const choice = choices.at(full ? -1 : 0);
    // Some documents' enums disagree with their own `type`, which is what the server has.
    if (named === "string") return String(choice);
    return named && typeof choice === "string" ? JSON.parse(choice) : choice;
  }
  switch (schema.type === "null" ? "null" : type) {
    case "null":
      return null;
    case "boolean":
      return full;
    case "integer":
    case "number": {
      const least = typeof schema.exclusiveMinimum === "number" ? schema.exclusiveMinimum + 1 : schema.minimum;
      return Math.min(Math.max(type === "number" ? 2.5 : 7, least ?? -Infinity), schema.maximum ?? Infinity);
    }
    case "array": {
      const length = Math.min(Math.max(isRich ? 2 : depth < 6 ? 1 : 0, schema.minItems ?? 0), schema.maxItems ?? 99);
      return Array.from({ length }, () => sample([schema.items].flat()[0], options, depth + 1));
    }
    case "object": {
      const properties = schema.properties ?? {};
      const optional = Object.keys(properties).filter((name) => !isContradictory(properties[name]));
      const names = new Set([...schema.required, ...(isRich ? optional : [])]);
      const members = [...names].filter((name) => !merged(properties[name])[options.reply ? "writeOnly" : "readOnly"]);
      const entries = members.map((name) => [name, sample(properties[name] ?? extra(schema), options, depth + 1)]);
      if (isRich && extra(schema)) entries.push(["extra key", sample(extra(schema), options, depth + 1)]);
      return Object.fromEntries(entries);
    }
    default:
      return text.padEnd(schema.minLength ?? 0, "x").slice(0, schema.maxLength);
  }
}

/** BambooHR has members that must be both a string and an integer, so a valid value leaves them out. */
function isContradictory(schema) {
  const types = (it) => [it.type, ...(it.allOf ?? []).flatMap(types)];
  const named = types(schema).filter((it) => typeof it === "string");
  return new Set(named.map((it) => (it === "integer" ? "number" : it))).size > 1;
}

/** Only where the schema says so, and no part of it says otherwise. */
function allowsNull(schema = {}) {
  if (schema.enum && !schema.enum.includes(null)) return false;
  if (schema.nullable === true || [schema.type].flat().includes("null")) return true;
  if (schema.type) return false;
  return (schema.oneOf ?? schema.anyOf)?.some(allowsNull) ?? schema.allOf?.every(allowsNull) ?? false;
}

const extra = ({ additionalProperties: it }) => (typeof it === "object" ? it : undefined);
