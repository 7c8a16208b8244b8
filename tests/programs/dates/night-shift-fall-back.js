async () => {
  const clock = new Intl.DateTimeFormat("en-GB", { timeZone: "Europe/London", timeStyle: "long" });
  return Array.from({ length: 8 }, (_, i) => clock.format(Date.UTC(2026, 9, 24, 23, 30 * i)));
}
