async () => {
  return [1.005, 1.255, 2.675, 8.345, 0.1 + 0.2, 1e21, 1.5e-7].map((amount) => [
    amount.toFixed(2),
    amount.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 }),
  ]);
};
