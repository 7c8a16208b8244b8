// `Intl` for strings and numbers.

import { ask, define } from "./host.js";
import { defineFormatter, refusal } from "./intl-class.js";
import { spell } from "./intl-numbers.js";
import "./intl-strings.js";
import { open } from "./intl.js";

defineFormatter("PluralRules", {
  methods: { select: (id, value) => ask("intl.plural", [id, spell(value)]) },
  lacking: ["selectRange"],
});

/** @param {Iterable<unknown>} items */
function strings(items = []) {
  const list = [...items];
  for (const item of list) {
    if (typeof item !== "string") throw new TypeError(`Iterable yielded ${String(item)} which is not a string`);
  }
  return list;
}

defineFormatter("ListFormat", {
  methods: {
    format: (id, items) => ask("intl.list", [id, false, strings(items)]),
    formatToParts: (id, items) => ask("intl.list", [id, true, strings(items)]),
  },
});

defineFormatter("RelativeTimeFormat", {
  methods: {
    format: (id, value, unit) => ask("intl.relative", [id, false, spell(value), `${unit}`]),
    formatToParts(id, value, unit) {
      /** @type {{ type: string, value: string }[]} */
      const parts = ask("intl.relative", [id, true, spell(value), `${unit}`]);
      return parts.map((part) => (part.type === "literal" ? part : { ...part, unit: `${unit}`.replace(/s$/, "") }));
    },
  },
});

define(Intl, { getCanonicalLocales: (/** @type {unknown} */ tags) => [...open("intl.canonical", tags, {})] });

for (const name of ["DisplayNames", "DurationFormat", "Locale", "Segmenter", "supportedValuesOf"]) {
  define(Intl, { [name]: refusal(`Intl.${name}`) });
}
