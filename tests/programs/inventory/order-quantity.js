async () => {
  return [
    [1200, 45, 2.5],
    [300, 80, 11.2],
  ].map(([demand, setup, hold]) => {
    const q = Math.sqrt((2 * demand * setup) / hold);
    return { q, cases: Math.ceil(q / 12), loose: q % 12 };
  });
};
