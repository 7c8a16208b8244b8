async () => {
  const cells = [
    "02-Jan-2026",
    "02-JAN-26",
    "2 January 2026",
    "02 Jan 2026",
    "02JAN2026",
    "Jan-26",
    "31.01.2026",
    "13/01/2026",
    "02.01.2026",
  ];
  return Object.fromEntries(cells.map((cell) => [cell, new Date(cell).toJSON()]));
}
