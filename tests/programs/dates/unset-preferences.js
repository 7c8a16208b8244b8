async () => {
  const user = { name: "Ana" };
  const options = { timeZone: user.timeZone, hour12: user.hour12, dateStyle: user.dateStyle, era: undefined };
  return [new Date("2026-10-10T18:00Z").toLocaleString(user.locale, options), new Date(0).toLocaleDateString([], {})];
}
