async () => {
  const cells = [
    "Fri, 02 Jan 2026 15:04:05 +0100",
    "Fri, 2 Jan 2026 15:04:05 GMT",
    "Thu, 2 Jul 2026 08:00:00 -0700 (PDT)",
    "Fri, 02 Jan 26 15:04 EST",
    "Fri Jan 02 15:04:05 +0000 2026",
    "2 Jan 2026 15:04 CET",
  ];
  return Object.fromEntries(cells.map((cell) => [cell, new Date(cell).toJSON()]));
}
