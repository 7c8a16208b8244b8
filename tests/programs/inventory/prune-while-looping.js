async () => {
  const stock = { a: 0, b: 2, c: 0, d: 1 },
    seen = [];
  for (const sku in stock) {
    seen.push(sku);
    if (sku === "a") delete stock.c;
  }
  const bins = [0, 0, 3, 0];
  bins.forEach((n, i) => n || bins.splice(i, 1));
  return { seen, bins };
};
