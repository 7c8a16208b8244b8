async () => {
  let seed = 7;
  const next = (n) => (seed = (seed * 48271) % 2147483647) % n;
  const results = [];
  for (const size of [0, 1, 2, 31, 63, 64, 65, 130, 500, 2111]) {
    for (const spread of [3, 50, 5000]) {
      // Exports are often sorted in stretches, which is when a merge gallops.
      const rows = Array.from({ length: size }, (_, id) => ({ id, pay: next(9) ? (id * 7) % spread : next(spread) }));
      const comparators = [(a, b) => a.pay - b.pay, (a, b) => (a.pay > b.pay ? 1 : -1), () => next(3) - 1];
      for (const compare of comparators) {
        let trace = 0;
        const sorted = rows.toSorted((a, b) => ((trace = (trace * 31 + a.id * 7 + b.id) % 1000003), compare(a, b)));
        results.push(trace, sorted.reduce((sum, row) => (sum * 31 + row.id) % 1000003, 0));
      }
    }
  }
  return results;
};
