async () => {
  const total = ["9007199254740993", "-125", "100000000000000000001"].map(BigInt).reduce((a, b) => a + b);
  return [`${total / 100n}.${total % 100n}`, total.toString(36), Number(total), String(-7n / 2n), total > 1e20];
};
