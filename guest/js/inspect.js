// A value as one readable line, in the manner of Node's console.

const DEEPEST = 6;
const MOST_ITEMS = 100;

/**
 * @param {unknown} value
 * @param {object[]} [parents]
 * @returns {string}
 */
export function inspect(value, parents = []) {
  switch (typeof value) {
    case "string":
      return quote(value);
    case "bigint":
      return `${value}n`;
    case "function":
      return typeof value.name === "string" && value.name ? `[Function: ${value.name}]` : "[Function (anonymous)]";
    case "object":
      return value === null ? "null" : inspectObject(value, parents);
    default:
      return Object.is(value, -0) ? "-0" : String(value);
  }
}

/** @param {string} text */
function quote(text) {
  const json = JSON.stringify(text);
  return text.includes("'") ? json : `'${json.slice(1, -1).replaceAll('\\"', '"')}'`;
}

/**
 * @param {any} value
 * @param {object[]} parents
 */
function inspectObject(value, parents) {
  if (parents.includes(value)) return "[Circular]";
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  if (value instanceof RegExp) return String(value);
  const kind = Object.getPrototypeOf(value)?.constructor?.name ?? "Object";
  if (value instanceof Promise) return "Promise { not awaited }";
  if (parents.length >= DEEPEST) return `[${kind}]`;

  const inner = [...parents, value];
  const show = (/** @type {unknown} */ item) => inspect(item, inner);
  const property = (/** @type {string} */ key) =>
    `${/^[A-Za-z_$][\w$]*$/.test(key) ? key : quote(key)}: ${show(value[key])}`;
  if (Array.isArray(value)) return list("[", value, show, "]");
  if (value instanceof Map)
    return list(`Map(${value.size}) {`, [...value], ([k, v]) => `${show(k)} => ${show(v)}`, "}");
  if (value instanceof Set) return list(`Set(${value.size}) {`, [...value], show, "}");
  if (ArrayBuffer.isView(value) && "length" in value)
    return list(`${kind}(${value.length}) [`, /** @type {any} */ (value), show, "]");

  const keys = Object.keys(value);
  if (value instanceof Error) return keys.length ? list(`${value} {`, keys, property, "}") : String(value);
  // URL, URLSearchParams and the like keep their state private, and say it in `toString`.
  if (!keys.length && value.toString && value.toString !== Object.prototype.toString)
    return `${kind} { ${quote(String(value))} }`;
  return list(kind === "Object" ? "{" : `${kind} {`, keys, property, "}");
}

/**
 * @template T
 * @param {string} open
 * @param {ArrayLike<T>} items
 * @param {(item: T) => string} show
 * @param {string} close
 */
function list(open, items, show, close) {
  if (!items.length) return open + close;
  const shown = Array.from({ length: Math.min(items.length, MOST_ITEMS) }, (_, index) => show(items[index]));
  if (items.length > MOST_ITEMS) shown.push(`... ${items.length - MOST_ITEMS} more items`);
  return `${open} ${shown.join(", ")} ${close}`;
}
