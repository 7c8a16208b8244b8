async () => {
  const format = new Intl.DateTimeFormat("en-US", { month: "long", timeZone: "Europe/Berlin" });
  const hours = {};
  for (let hour = 0; hour < 8760; hour++) {
    const month = format.format(Date.UTC(2025, 11, 31, 23 + hour));
    hours[month] = (hours[month] ?? 0) + 1;
  }
  return hours;
}
