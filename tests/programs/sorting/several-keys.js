async () => {
  const rank = { high: 0, low: 1 };
  return [
    ["low", 3],
    ["high", 1],
    ["high", 8],
    ["low", 9],
  ].toSorted(([p, a], [q, b]) => rank[p] - rank[q] || b - a);
};
