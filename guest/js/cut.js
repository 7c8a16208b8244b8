// Fits an oversized result into its limit by structure, so that it stays valid JSON.
//
// A list keeps its leading items whole. An object's small members stay as they are, and its large ones share the
// rest. Whatever is cut is marked in place, and named in the notice.

const { stringify } = JSON;
/** Room for a mark such as `"… 12345 more items"`. */
const MARK = 32;
/** An object with less room than this for each member is cut like a list. */
const SMALLEST_SHARE = 80;
const MOST_NAMED = 5;

/**
 * @param {string} text
 * @param {number} limit
 */
export function cutText(text, limit) {
  const kept = prefix(text, Math.max(0, limit - MARK));
  const marked = `${kept}… ${text.length - kept.length} more characters`;
  return { text: marked.slice(0, limit), dropped: `it keeps the first ${kept.length}` };
}

/**
 * @param {unknown} value Parsed JSON.
 * @param {number} limit
 */
export function cut(value, limit) {
  /** @type {string[]} */
  const cuts = [];
  const text = stringify(fit(value, limit, "result", cuts));
  const more = cuts.length > MOST_NAMED ? `, and ${cuts.length - MOST_NAMED} more parts were cut` : "";
  return { text, dropped: cuts.slice(0, MOST_NAMED).join(", ") + more };
}

/**
 * Never splits a surrogate pair.
 * @param {string} text
 * @param {number} length
 */
const prefix = (text, length) => text.slice(0, (text.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length);

/** @param {unknown} value */
const size = (value) => stringify(value).length;

/**
 * @param {any} value
 * @param {number} room
 * @param {string} path
 * @param {string[]} cuts
 * @returns {unknown}
 */
function fit(value, room, path, cuts) {
  if (size(value) <= room) return value;
  if (room < MARK + 8) {
    cuts.push(`${path} is left out`);
    return "…";
  }
  if (typeof value === "string") {
    let kept = prefix(value, room - MARK);
    while (size(kept) > room - MARK) kept = prefix(kept, Math.floor((kept.length * (room - MARK)) / size(kept)));
    cuts.push(`${path} keeps ${kept.length} of ${value.length} characters`);
    return `${kept}… ${value.length - kept.length} more characters`;
  }
  if (!Array.isArray(value)) return fitObject(value, room, path, cuts);

  const count = leading(value, room - MARK, size);
  const kept = count > 0 ? value.slice(0, count) : [fit(value[0], room - MARK - 3, `${path}[0]`, cuts)];
  if (kept.length === value.length) return kept;
  cuts.push(`${path} keeps ${kept.length} of ${value.length} items`);
  return [...kept, `… ${value.length - kept.length} more items`];
}

/**
 * @param {object} value
 * @param {number} room
 * @param {string} path
 * @param {string[]} cuts
 */
function fitObject(value, room, path, cuts) {
  const members = Object.entries(value).map(([key, item]) => ({ key, item, name: size(key) + 2, size: size(item) }));
  const count = leading(members, room - MARK, (member) => member.name + Math.min(member.size, SMALLEST_SHARE));
  // A table keyed by id is a list in all but name: better some whole rows than a stump of each.
  const whole = count < members.length ? leading(members, room - MARK, (member) => member.name + member.size) : 0;
  const kept = members.slice(0, whole || count);

  let left = kept.reduce((left, member) => left - member.name, room - MARK);
  kept
    .toSorted((a, b) => a.size - b.size)
    .forEach((member, done) => {
      const share = Math.floor(left / (kept.length - done));
      if (member.size > share) member.item = fit(member.item, share, `${path}.${prefix(member.key, 40)}`, cuts);
      left -= member.size > share ? size(member.item) : member.size;
    });
  const entries = kept.map(({ key, item }) => [key, item]);
  if (kept.length < members.length) {
    cuts.push(`${path} keeps ${kept.length} of ${members.length} keys`);
    entries.push(["…", `${members.length - kept.length} more keys`]);
  }
  return Object.fromEntries(entries);
}

/**
 * How many of the first items fit, with a comma each.
 * @template T
 * @param {T[]} items
 * @param {number} room
 * @param {(item: T) => number} sizeOf
 */
function leading(items, room, sizeOf) {
  const over = items.findIndex((item) => (room -= sizeOf(item) + 1) < 0);
  return over < 0 ? items.length : over;
}
