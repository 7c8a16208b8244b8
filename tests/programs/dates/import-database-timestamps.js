async () => {
  const cells = [
    "2026-01-02 15:04:05",
    "2026-01-02 15:04:05.123456+00",
    "2026-01-02 15:04:05 -0700",
    "2026-01-02 15:04:05 UTC",
    "2026-1-2 3:04",
    "2026-01-02 15:04:05+05:30",
  ];
  return Object.fromEntries(cells.map((cell) => [cell, new Date(cell).toJSON()]));
}
