async () => {
  const name = (timeZone, timeZoneName) =>
    new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName })
      .formatToParts(new Date("2026-07-01"))
      .find((part) => part.type === "timeZoneName").value;
  const zones = ["UTC", "America/Denver", "Asia/Kolkata", "Europe/London", "America/Sao_Paulo", "+05:45"];
  return zones.map((zone) => ["short", "long", "shortOffset", "longOffset"].map((style) => name(zone, style)));
}
