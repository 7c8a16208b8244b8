async () => {
  return [1e21, 1e20, 1e-6, 1e-7, 0.1 + 0.2, 5e-324, 2 ** 53 + 2, 100 / 3, Math.fround(19.99)].map(
    (rate) => `rate=${rate}`,
  );
};
