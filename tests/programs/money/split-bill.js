async () => {
  const cents = 10001,
    weights = [3, 3, 1];
  const shares = weights.map((w) => Math.floor((cents * w) / 7));
  for (let left = cents - shares.reduce((a, b) => a + b), i = 0; left > 0; left--) shares[i++]++;
  return shares;
};
