async () => {
  const cells = [
    "Jan 2, 2026 3:04 PM",
    "January 2nd, 2026",
    "Sept. 5, 2026",
    "March 2026",
    "Friday, January 2, 2026",
    "January 2, 2026 at 3:04 PM",
    "Jan 2, 2026 3 PM",
    "Q1 2026",
    "Invoice 7",
  ];
  return Object.fromEntries(cells.map((cell) => [cell, new Date(cell).toJSON()]));
}
