async () => {
  const lines = [
    [3, 19.99],
    [7, 0.1],
    [12, 4.35],
  ];
  const net = lines.reduce((s, [q, p]) => s + q * p, 0);
  return { net, tax: net * 0.0825, due: (net * 1.0825).toFixed(2) };
};
