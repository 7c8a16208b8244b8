async () => {
  const cells = [
    "2026-02-30",
    "2026-02-29T10:00:00Z",
    "2026-04-31",
    "2026-13-01",
    "2026-01-32",
    "2/30/2026",
    "2026-01-02T25:00:00Z",
    "2026-06-30T23:59:60Z",
    "1/2/2026 13:00 PM",
  ];
  return Object.fromEntries(cells.map((cell) => [cell, new Date(cell).toJSON()]));
}
