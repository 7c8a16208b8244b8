async () => {
  const timeZone = "Asia/Singapore";
  return ["2026-05-01T00:30Z", "2026-05-01T10:00Z", "2026-05-01T16:10Z", "2026-05-04T03:00Z"].map((text) => {
    const hour = new Date(text).toLocaleString("en-US", { timeZone, hour: "numeric", hour12: false });
    const day = new Date(text).toLocaleString("en-US", { timeZone, weekday: "long" });
    return { hour, day, open: +hour >= 9 && +hour < 18 && !day.startsWith("S") };
  });
}
