async () => {
  const fields = { year: "numeric", month: "2-digit", day: "2-digit", hour: "2-digit", minute: "2-digit" };
  const format = new Intl.DateTimeFormat("en-US", { ...fields, hourCycle: "h23", timeZone: "America/Los_Angeles" });
  const wall = (ms) => {
    const p = Object.fromEntries(format.formatToParts(ms).map(({ type, value }) => [type, +value]));
    return Date.UTC(p.year, p.month - 1, p.day, p.hour, p.minute);
  };
  return ["2026-03-08 00:00", "2026-03-08 09:00", "2026-11-01 09:00"].map((text) => {
    const wanted = Date.parse(text);
    const guess = 2 * wanted - wall(wanted);
    return new Date(guess + wanted - wall(guess)).toISOString();
  });
}
