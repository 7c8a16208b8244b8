async () => {
  const revenue = [1200000, 1450000, 1610000, 2240000, 2900000];
  return revenue
    .slice(1)
    .map((r, i) => ({ cagr: (r / revenue[0]) ** (1 / (i + 1)) - 1, logReturn: Math.log(r / revenue[i]) }));
};
