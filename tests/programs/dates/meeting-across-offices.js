async () => {
  const meeting = new Date("2026-03-18T16:00:00Z");
  const zones = ["America/Los_Angeles", "America/Phoenix", "Europe/Berlin", "Asia/Kolkata", "Australia/Sydney", "UTC"];
  return zones.map((timeZone) => meeting.toLocaleString("en-US", { timeZone, dateStyle: "full", timeStyle: "long" }));
}
