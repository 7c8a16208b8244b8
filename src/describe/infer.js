// Gives a JSON Schema for a sample reply: its types and field names, and none of its values. It runs as part of a
// program, so the sample never leaves the sandbox.

/**
 * @param {any[]} samples Every value that was seen in one place.
 * @returns {Record<string, unknown>}
 */
export function schemaOf(samples) {
  const kindOf = (/** @type {unknown} */ it) => (it === null ? "null" : Array.isArray(it) ? "array" : typeof it);
  /** @type {Map<string, any[]>} */
  const kinds = Map.groupBy(samples, kindOf);
  // Only null says nothing of what else may come.
  if (samples.every((it) => it === null)) return {};
  const lists = kinds.get("array");
  const objects = kinds.get("object");
  return {
    type: kinds.size === 1 ? kindOf(samples[0]) : [...kinds.keys()],
    ...(lists && { items: schemaOf(lists.flat()) }),
    ...(objects && membersOf(objects)),
  };
}

/** @param {Record<string, any>[]} objects */
function membersOf(objects) {
  const entries = objects.flatMap((object) => Object.entries(object));
  const byKey = Map.groupBy(entries, ([key]) => key);
  const schemas = [...byKey].map(([key, seen]) => /** @type {const} */ ([key, schemaOf(seen.map(([, it]) => it))]));

  // The keys of a table, such as ids, addresses or names, are values too.
  const keys = [...byKey.keys()];
  const looksLikeData =
    keys.length > 200 || keys.some((key) => !/^[@$_]?[A-Za-z][\w-]{0,47}$/.test(key) || /\d{3}/.test(key));
  const areAlike = new Set(schemas.map(([, schema]) => JSON.stringify(schema))).size === 1;
  const areRows = keys.length > 1 && schemas[0][1].type === "object";
  if (looksLikeData || (areAlike && (areRows || keys.every((key) => /^[A-Z]|\d$/.test(key))))) {
    return { additionalProperties: schemaOf(entries.map(([, it]) => it)) };
  }
  return {
    properties: Object.fromEntries(schemas),
    required: keys.filter((key) => byKey.get(key)?.length === objects.length),
  };
}
