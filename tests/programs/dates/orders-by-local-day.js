async () => {
  const totals = {};
  for (let i = 0; i < 200; i++) {
    const day = new Date(Date.UTC(2026, 2, 6, i)).toLocaleDateString("en-CA", { timeZone: "America/Chicago" });
    totals[day] = (totals[day] ?? 0) + 1;
  }
  return totals;
}
