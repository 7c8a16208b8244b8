async () => {
  return [112, 118, 132, 129, 121, 135].reduce((out, n) => [...out, 0.3 * n + 0.7 * (out.at(-1) ?? n)], []);
};
