// Writes patterns.txt, by watching what Node prints: `node src/intl/dates/record.mjs`. To support another locale that
// uses the Gregorian calendar and Latin digits, add it here. `derive` mirrors the function of that name in patterns.rs.

import { writeFileSync } from "node:fs";

const LOCALES =
  `en-US en en-CA en-GB en-UK en-IN en-AU en-NZ en-IE en-ZA en-SG en-PH en-AE sv sv-SE de de-DE de-AT de-CH
  fr fr-FR fr-BE fr-CA fr-CH es es-ES es-MX es-US es-419 es-AR es-CL es-CO pt pt-BR pt-PT it it-IT nl nl-NL nl-BE ja ja-JP
  zh zh-CN zh-Hans zh-Hans-CN ko ko-KR da da-DK pl pl-PL ru ru-RU tr tr-TR id id-ID`.split(/\s+/);

/** @typedef {Record<string, any>} Options Those of `Intl.DateTimeFormat`, under keys that are computed. */

/** @type {Record<string, string>} */
const SIMPLER = { OOOO: "O", O: "z", zzzz: "z", SSS: "S", SS: "S", ss: "s", mm: "m", hh: "h", HH: "H", yy: "y" };
Object.assign(SIMPLER, { EEEEE: "E", EEEE: "E", dd: "d", MM: "M", MMMMM: "MMM", MMMM: "MMM" });
/** @type {Record<string, string>} */
const SAME_FIELD = { O: "zO", z: "zO", E: "Ec", M: "ML" };
/** @type {Record<string, number>} */
const WIDTHS = { short: 3, long: 4, narrow: 5 };
const STYLES = ["full", "long", "medium", "short"];
/** @type {Record<string, Intl.DateTimeFormatOptions["timeZoneName"]>} */
const ZONES = { z: "short", zzzz: "long", O: "shortOffset", OOOO: "longOffset" };
/** @type {Record<string, string>} */
const NUMBERS = { y: "year", d: "day", h: "hour", H: "hour", m: "minute", s: "second" };
const PROBE = Date.UTC(2026, 8, 2, 10, 4, 5, 678);
const MONTHS = Array.from({ length: 12 }, (_, month) => Date.UTC(2026, month, 2, 12));
/** Much-used zones that ICU4X names differently in some locale. */
const RENAMED = `UTC America/New_York America/Chicago America/Denver America/Los_Angeles Europe/London Pacific/Honolulu
  Asia/Calcutta`.split(/\s+/);
const HALVES = [PROBE, PROBE + 12 * 36e5];
const DAYS = Array.from({ length: 7 }, (_, day) => Date.UTC(2024, 0, day + 1, 12));

/** @type {(...lists: any[][]) => any[][]} */
const product = (...lists) => lists.reduce((all, list) => all.flatMap((head) => list.map((x) => [...head, x])), [[]]);
/** @type {(...lists: string[][]) => string[][]} */
const skeletons = (...lists) => product(...lists).map((fields) => fields.filter(Boolean));
/** @type {(locale: string, options: Options) => Intl.DateTimeFormat} */
const formatter = (locale, options) => new Intl.DateTimeFormat(locale, { ...options, timeZone: "America/Los_Angeles" });
/** @type {(format: Intl.DateTimeFormat, type: string, dates: number[]) => string} */
const names = (format, type, dates) =>
  dates.map((at) => format.formatToParts(at).filter((p) => p.type === type)[0].value).join("|");

/** @param {string[]} skeleton */
function optionsOf(skeleton) {
  /** @type {Options} */
  const options = {};
  for (const field of skeleton) {
    const [letter, width] = [field[0], ["numeric", "2-digit", "short", "long", "narrow"][field.length - 1]];
    if (letter === "E") options.weekday = field === "E" ? "short" : width;
    else if (letter === "S") options.fractionalSecondDigits = field.length;
    else if (field in ZONES) options.timeZoneName = ZONES[field];
    else options[NUMBERS[letter] ?? "month"] = width;
    if (letter === "h" || letter === "H") options.hourCycle = letter === "h" ? "h12" : "h23";
  }
  return options;
}

/** @param {string} locale */
function record(locale) {
  const table = new Map();
  /** @type {(type: string, dates: number[]) => Record<string, string>} */
  const alone = (type, dates) =>
    Object.fromEntries(Object.keys(WIDTHS).map((w) => [w, names(formatter(locale, { [type]: w }), type, dates)]));
  /** @type {Record<string, Record<string, string>>} */
  const standalone = { month: alone("month", MONTHS), weekday: alone("weekday", DAYS) };

  /**
   * Stores a list of names under a field of this length, or of another if that one holds a different list.
   * @param {string} list
   * @param {string} letter
   * @param {number} length
   */
  function fieldFor(list, letter, length) {
    const fields = [length, 4, 3, 5].map((length) => letter.repeat(length));
    const field = fields.find((field) => (table.get(`names-${field}`) ?? list) === list);
    table.set(`names-${field}`, list);
    return field;
  }

  /** @param {Options} options */
  function observe(options) {
    const format = formatter(locale, options);
    /** @type {(type: string, dates: number[], inContext: string, byItself: string) => string | undefined} */
    const named = (type, dates, inContext, byItself) => {
      const wanted = options[type] in WIDTHS ? options[type] : /full|long/.test(options.dateStyle) ? "long" : "short";
      const seen = names(format, type, dates);
      const width = [wanted, "short", "long"].find((width) => standalone[type][width] === seen);
      return fieldFor(seen, width ? byItself : inContext, WIDTHS[width ?? wanted]);
    };
    /** @param {Intl.DateTimeFormatPart} part */
    const field = ({ type, value }) => {
      if (type === "year") return value.length === 2 ? "yy" : "y";
      if (type === "month") return /^\d+$/.test(value) ? "M".repeat(value.length) : named(type, MONTHS, "M", "L");
      if (type === "weekday") return named(type, DAYS, "E", "c");
      if (type === "hour") return (options.hourCycle === "h12" ? "h" : "H").repeat(value.length);
      if (type === "dayPeriod") return fieldFor(names(format, type, HALVES), "a", 1);
      if (type === "fractionalSecond") return "S".repeat(value.length);
      if (type !== "timeZoneName") return type[0].repeat(value.length);
      const style = options.timeZoneName ?? (options.timeStyle === "full" ? "long" : "short");
      return Object.keys(ZONES).find((key) => ZONES[key] === style);
    };
    const parts = format.formatToParts(PROBE);
    return parts.map((part) => (part.type === "literal" ? part.value : `{${field(part)}}`)).join("");
  }

  /**
   * @param {string[]} skeleton
   * @returns {string | undefined}
   */
  function derive(skeleton) {
    const known = table.get(skeleton.join(""));
    const wide = Object.keys(SIMPLER).find((field) => skeleton.includes(field));
    if (known || !wide) return known;
    const pattern = derive(skeleton.map((field) => (field === wide ? SIMPLER[wide] : field)));
    return pattern?.replace(/\{(\w+)\}/g, (whole, field) => {
      if (!(SAME_FIELD[wide[0]] ?? wide[0]).includes(field[0])) return whole;
      if (wide[0] === "M" && field.length > 2 !== wide.length > 2) return whole;
      return `{${wide in ZONES ? wide : field[0].repeat(wide.length)}}`;
    });
  }

  const [weekdays, zones] = [
    ["", "E", "EEEE", "EEEEE"],
    ["", ...Object.keys(ZONES)],
  ];
  const clocks = skeletons(["", "h", "hh", "H", "HH"], ["", "m", "mm"], ["", "s", "ss"], ["", "S", "SS", "SSS"]);
  const usable = clocks.filter((clock) => /^(h*|H*|(h*|H*)m+(s+S*)?|s+S*)$/.test(clock.join("")));
  const all = [
    ...skeletons(["", "y", "yy"], ["", "M", "MM", "MMM", "MMMM", "MMMMM"], weekdays, ["", "d", "dd"]),
    ...product(weekdays, usable, zones).map((fields) => fields.flat().filter(Boolean)),
  ];
  for (const skeleton of all) {
    const key = skeleton.join("");
    // A zone needs an hour beside it, or a date. Fractions beside a bare weekday are not worth their lines.
    if (!key || (/[zO]/.test(key) && !/h/i.test(key)) || (/^E.*[ms]/.test(key) && (!/h/i.test(key) || /S/.test(key))))
      continue;
    const seen = observe(optionsOf(skeleton));
    if (derive(skeleton) !== seen) table.set(key, seen);
  }

  /** @type {(whole: string, date: string | undefined, time: string | undefined) => string} */
  const glue = (whole, date, time) => whole.replace(`${date}`, "{date}").replace(`${time}`, "{time}");
  const dates = [
    ["y", "MMMM", "EEEE", "d"],
    ["y", "MMMM", "d"],
    ["y", "MMM", "d"],
    ["y", "M", "d"],
  ];
  STYLES.forEach((style, index) => {
    const whole = observe(optionsOf([...dates[index], "H", "m"]));
    table.set(`glue-${style}`, glue(whole, derive(dates[index]), derive(["H", "m"])));
    table.set(`${style}/`, observe({ dateStyle: style }));
  });
  for (const [dateStyle, timeStyle, hour] of product([undefined, ...STYLES], STYLES, ["h", "H"])) {
    const seen = observe({ dateStyle, timeStyle, hourCycle: hour === "h" ? "h12" : "h23" });
    const glued = table.get(`glue-${dateStyle}`)?.replace("{date}", table.get(`${dateStyle}/`));
    if (glued?.replace("{time}", table.get(`/${timeStyle}-${hour}`)) === seen) continue;
    table.set(`${dateStyle ?? ""}/${timeStyle}-${hour}`, seen);
  }
  /** @param {boolean | undefined} hour12 */
  const cycle = (hour12) => formatter(locale, { hour: "numeric", hour12 }).resolvedOptions().hourCycle;
  table.set("cycle", cycle(undefined)).set("cycle12", cycle(true));
  /** @type {(timeZone: string, timeZoneName: (typeof ZONES)[string], at: number) => string} */
  const zoneName = (timeZone, timeZoneName, at) =>
    names(new Intl.DateTimeFormat(locale, { timeZone, timeZoneName }), "timeZoneName", [at]);
  table.set("offset", zoneName("-03:30", "longOffset", PROBE));
  for (const [field, zone, at] of product(["z", "zzzz"], RENAMED, [MONTHS[0], MONTHS[6]])) {
    const seconds = (Date.parse(`${new Date(at).toLocaleString("en-US", { timeZone: zone })} UTC`) - at) / 1000;
    table.set(`${field} ${zone} ${seconds}`, zoneName(zone, ZONES[field], at));
  }
  return table;
}

// A locale holds only what differs from the first one of its language. An empty value hides an inherited one.
const firsts = new Map();
const lines = [`# Written by record.mjs from Node ${process.versions.node}, CLDR ${process.versions.cldr}.`];
for (const locale of LOCALES) {
  const [table, language] = [record(locale), locale.split("-")[0]];
  const [parent, inherited] = firsts.get(language) ?? ["", new Map()];
  if (!parent) firsts.set(language, [locale, table]);
  lines.push(`@${locale} ${formatter(locale, {}).resolvedOptions().locale} ${parent}`.trim());
  for (const key of new Set([...table.keys(), ...inherited.keys()])) {
    if (table.get(key) !== inherited.get(key)) lines.push(`${key}=${table.get(key) ?? ""}`);
  }
}
writeFileSync(new URL("patterns.txt", import.meta.url), lines.join("\n") + "\n");
