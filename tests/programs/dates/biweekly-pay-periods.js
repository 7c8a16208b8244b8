async () => {
  const label = (date) => date.toLocaleDateString("en-US", { month: "short", day: "numeric" });
  return Array.from({ length: 26 }, (_, i) => {
    const [start, end, paid] = [0, 13, 18].map((days) => new Date(2026, 0, 5 + i * 14 + days));
    return { period: `${label(start)} - ${label(end)}`, paid: paid.toLocaleDateString() };
  });
}
