async () => {
  const table = {};
  for (const [region, q, n] of [
    ["eu", "q2", 5],
    ["us", "q1", 7],
    ["eu", "q2", 1],
    ["eu", "q1", 2],
  ]) {
    table[region] ??= {};
    table[region][q] = (table[region][q] || 0) + n;
  }
  return [table, Object.keys(table.eu)];
};
