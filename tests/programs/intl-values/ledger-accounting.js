async () => {
  const balances = [1500, -230.75, 0, -0.001];
  return ["auto", "always", "exceptZero", "negative", "never"].map((signDisplay) =>
    balances.map(
      new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", currencySign: "accounting", signDisplay })
        .format,
    ),
  );
};
