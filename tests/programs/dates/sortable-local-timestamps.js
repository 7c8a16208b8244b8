async () => {
  const events = ["2026-01-01T00:00:00Z", "2026-06-30T22:00:05Z", "2026-12-31T23:59:59.999Z"];
  return events.map((at) => new Date(at).toLocaleString("sv-SE", { timeZone: "Europe/Stockholm" }));
}
