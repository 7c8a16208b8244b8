async () => {
  const cells = [
    "2026-01-02T15:04:05.123456789Z",
    "2026-01-02T15:04:05.000+0000",
    "2026-01-02T15:04",
    "2026-01-02T15:04:05+02",
    "2026-01-02T24:00:00Z",
    "2026-01",
    "20260102T150405Z",
    "2026-01-02T15:04:05+01:00[Europe/Paris]",
  ];
  return Object.fromEntries(cells.map((cell) => [cell, new Date(cell).toJSON()]));
}
