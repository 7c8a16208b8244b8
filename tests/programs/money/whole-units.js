async () => {
  return [0.5, 1.5, 2.5, -0.5, -2.5, 0.49999999999999994, 1e21].map((h) => [
    h.toFixed(0),
    String(Math.round(h)),
    String(Math.trunc(h)),
  ]);
};
