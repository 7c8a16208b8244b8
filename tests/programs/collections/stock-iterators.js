async () => {
  const stock = new Map([
    ["bolt", 0],
    ["nut", 12],
    ["pin", 3],
    ["cog", 1],
  ]);
  return [
    stock
      .entries()
      .filter(([, n]) => n < 5)
      .map(([k], i) => i + k)
      .drop(1)
      .toArray(),
    stock.values().reduce((a, b) => a + b),
    stock.keys().find((k) => k > "m"),
  ];
};
