async () => {
  const start = Date.parse("2026-03-07T22:00:00-05:00");
  const options = { timeZone: "America/New_York", hour: "numeric", minute: "2-digit", timeZoneName: "short" };
  return Array.from({ length: 9 }, (_, hour) => new Date(start + hour * 36e5).toLocaleTimeString("en-US", options));
}
