async () => {
  return [0.01, 0.025, 0.05, 0.08, 0.12, 0.2].map((r) => ({
    factor: Math.exp(r * 10),
    effective: Math.expm1(r),
    doubling: Math.log(2) / Math.log1p(r),
  }));
};
