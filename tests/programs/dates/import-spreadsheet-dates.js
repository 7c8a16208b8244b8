async () => {
  const cells = [
    "01/02/2026",
    "1/2/26",
    "12/31/99",
    "1/2/49",
    "1/2/50",
    "2026/1/2",
    "1/2/2026 3:04 PM",
    "1/2/2026 3:04PM",
    "1-2-2026",
    "46024",
  ];
  return Object.fromEntries(cells.map((cell) => [cell, new Date(cell).toJSON()]));
}
