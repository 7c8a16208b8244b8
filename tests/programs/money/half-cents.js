async () => {
  return [1.005, 2.675, 0.125, 0.375, 8.345, -0.125, -0.001, 1234.5].map((p) => [
    p.toFixed(2),
    Math.round(p * 100) / 100,
    Math.round((p + Number.EPSILON) * 100) / 100,
  ]);
};
