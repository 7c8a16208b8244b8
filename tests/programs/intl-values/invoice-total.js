async () => {
  const lines = [
    { price: 19.99, count: 3 },
    { price: 1249.5, count: 2 },
    { price: 0.335, count: 1000 },
  ];
  const money = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
  const net = lines.reduce((sum, line) => sum + line.price * line.count, 0);
  return {
    lines: lines.map((line) => money.format(line.price)),
    net: money.format(net),
    tax: money.format(net * 0.0825),
  };
};
