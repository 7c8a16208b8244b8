async () => {
  const round = (n, d) => Number(Math.round(n + "e" + d) + "e-" + d);
  return [1.005, 1.255, 10.075, 1e-7].map((n) => String(round(n, 2)));
};
