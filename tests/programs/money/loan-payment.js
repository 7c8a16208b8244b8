async () => {
  const payment = (p, r, n) => (p * r) / (1 - (1 + r) ** -n);
  return [0.029, 0.045, 0.0675].flatMap((apr) => [36, 60, 360].map((n) => payment(250000, apr / 12, n)));
};
