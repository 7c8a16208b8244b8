async () => {
  const prices = new Map(Array.from({ length: 500 }, (_, i) => [`S${i}`, i * 1.07]));
  const totals = [0, 0, 0];
  for (let i = 0; i < 20000; i++) totals[i % 3] += prices.get(`S${(i * 17) % 500}`);
  return totals;
};
